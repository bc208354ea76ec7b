package journal

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"strconv"

	bolt "go.etcd.io/bbolt"
)

const (
	formatKey      = "format"
	identityKey    = "identity"
	lastKey        = "last"
	pruneCursorKey = "swept"

	seqSize = 8
)

// A store is the journal's buckets within one transaction.
type store struct {
	meta, records, runs, unfinished, ids, aliases, keyValues *bolt.Bucket

	// lastSeq is the newest record's sequence number. bbolt's own counter has no checksum, and a
	// corrupt value would cause the entire history to be pruned.
	lastSeq       uint64
	appendedCount int // records added by this transaction
}

func newStore(openBucket func(name []byte) (*bolt.Bucket, error)) (*store, error) {
	s := new(store)
	for name, field := range map[string]**bolt.Bucket{
		"meta": &s.meta, "records": &s.records, "runs": &s.runs, "unfinished": &s.unfinished,
		"ids": &s.ids, "aliases": &s.aliases, "facts": &s.keyValues,
	} {
		var err error
		if *field, err = openBucket([]byte(name)); err != nil {
			return nil, err
		}
	}
	s.records.FillPercent = 1 // the bucket is append-only
	return s, nil
}

func createStore(tx *bolt.Tx) (*store, error) {
	s, err := newStore(tx.CreateBucket)
	if err != nil {
		return nil, errCorrupt // a valid file with no commit has no buckets
	}
	if err := s.meta.Put([]byte(formatKey), []byte(strconv.Itoa(FormatVersion))); err != nil {
		return nil, err
	}
	return s, putJSON(s.meta, []byte(identityKey), rand.Text())
}

func openStore(tx *bolt.Tx) (*store, error) {
	meta := tx.Bucket([]byte("meta"))
	if meta == nil {
		return nil, errCorrupt
	}
	switch format, err := strconv.Atoi(string(meta.Get([]byte(formatKey)))); {
	case err != nil || format < 1:
		return nil, errCorrupt
	case format > FormatVersion:
		return nil, errNewerFormat
	}
	s, err := newStore(func(name []byte) (*bolt.Bucket, error) {
		if bucket := tx.Bucket(name); bucket != nil {
			return bucket, nil
		}
		return nil, errCorrupt
	})
	if err != nil {
		return nil, err
	}
	s.lastSeq, err = decodeJSON[uint64]([]byte(lastKey), meta.Get([]byte(lastKey)))
	return s, err
}

func putJSON(bucket *bolt.Bucket, key []byte, decoded any) error {
	data, err := json.Marshal(decoded)
	if err != nil {
		return err
	}
	return bucket.Put(key, appendChecksum(key, data))
}

// getJSON returns the value at key, or the zero value if there is none.
func getJSON[T any](bucket *bolt.Bucket, key []byte) (decoded T, err error) {
	if value := bucket.Get(key); value != nil {
		return decodeJSON[T](key, value)
	}
	return decoded, nil
}

// errUnknownSchema is the error for a value whose checksum is valid, but whose JSON does not match
// the expected type. Another release wrote it, so the file is not corrupt.
var errUnknownSchema = errors.New("it contains a value in a format that this version does not support")

// decodeJSON returns the value stored at key. With errUnknownSchema, it returns the fields that
// could be decoded.
func decodeJSON[T any](key, value []byte) (decoded T, err error) {
	if !hasValidChecksum(key, value) {
		return decoded, errCorrupt
	}
	if json.Unmarshal(value[:len(value)-crc32.Size], &decoded) != nil {
		return decoded, errUnknownSchema
	}
	return decoded, nil
}

// appendChecksum appends a checksum to data, since bbolt has none for what it stores.
func appendChecksum(key, data []byte) []byte {
	return binary.BigEndian.AppendUint32(data, computeChecksum(key, data))
}

func hasValidChecksum(key, value []byte) bool {
	dataLength := len(value) - crc32.Size
	return dataLength >= 0 && binary.BigEndian.Uint32(value[dataLength:]) == computeChecksum(key, value[:dataLength])
}

func computeChecksum(key, data []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, data)
}

func encodeSeq(seq uint64) []byte { return binary.BigEndian.AppendUint64(nil, seq) }

func decodeSeq(key []byte) uint64 { return binary.BigEndian.Uint64(key) }

// hashName returns a 16-byte digest of name, for use in keys and file names.
func hashName(name string) []byte {
	sum := sha256.Sum256([]byte(name))
	return sum[:16:16]
}
