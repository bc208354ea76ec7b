package credentials

import (
	"bytes"
	"crypto/rand"
	"encoding/base32"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcp-connect/internal/platform/atomicfile"
)

// recordFormat is the first field of every record, on disk and in the keyring.
type recordFormat struct {
	Version int `json:"version"`
}

var currentFormat = recordFormat{Version: 1}

// A secretRecord is a record of the file store.
type secretRecord struct {
	recordFormat
	Value []byte `json:"value"`
}

// A marker is a file that refers to a keyring entry.
type marker struct {
	recordFormat
	ID       string `json:"id"`            // random, so that state directories share no entry
	IsActive bool   `json:"live"`          // false while the entry is being created or erased
	Bus      string `json:"bus,omitempty"` // the session bus it was written through
}

func newMarker() marker { return marker{recordFormat: currentFormat, ID: rand.Text()} }

// decodeRecord checks the version first, because a newer record may have a different schema.
func decodeRecord(data []byte, record any) error {
	var format recordFormat
	switch err := json.Unmarshal(data, &format); {
	case format.Version > currentFormat.Version:
		return errNewerVersion
	case err != nil, format != currentFormat, json.Unmarshal(data, record) != nil:
		return errCorrupt
	}
	return nil
}

// maxKeyLength keeps every file name, temporary ones included, within 255 bytes.
const maxKeyLength = 140

var nameEncoding = base32.StdEncoding.WithPadding(base32.NoPadding)

// encodeFileName returns a single-case name that has no separator or dot, and is never a Windows device
// name.
func encodeFileName(key string) string { return nameEncoding.EncodeToString([]byte(key)) }

// A recordDirectory contains one owner-only JSON file per key.
type recordDirectory string

const recordExtension = ".json"

func (f recordDirectory) getPath(key string) string {
	return filepath.Join(string(f), encodeFileName(key)+recordExtension)
}

// hasRecord returns false only if key is known to be absent.
func (f recordDirectory) hasRecord(key string) bool {
	_, err := os.Lstat(f.getPath(key))
	return !isAbsent(key, err)
}

func isAbsent(key string, err error) bool {
	return len(key) > maxKeyLength || errors.Is(err, fs.ErrNotExist)
}

func (f recordDirectory) readRecord(key string, record any) error {
	data, err := os.ReadFile(f.getPath(key))
	if isAbsent(key, err) {
		return ErrNotFound
	}
	if err != nil {
		return err
	}
	if err := decodeRecord(data, record); err != nil {
		return fmt.Errorf("%s: %w", f.getPath(key), err)
	}
	return nil
}

// reservedBytes is the padding after a secretRecord, so that overwriteInPlace can write a longer token
// when the disk is full.
const reservedBytes = 8 << 10

func (f recordDirectory) writeRecord(key string, record any) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	data = append(data, '\n')
	padded := data
	if _, isSecret := record.(secretRecord); isSecret {
		padded = slices.Concat(data, bytes.Repeat([]byte(" "), reservedBytes))
	}
	if err := atomicfile.WriteFile(f.getPath(key), padded, 0o600); err != nil && f.overwriteInPlace(key, data) != nil {
		return err
	}
	hitFailpoint(filepath.Base(string(f)) + "-file-written")
	return nil
}

// overwriteInPlace replaces a record within its allocated blocks. A full disk has no space for a temporary
// file, and data may be the only copy of a rotated token.
func (f recordDirectory) overwriteInPlace(key string, data []byte) error {
	file, err := os.OpenFile(f.getPath(key), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	// JSON allows trailing spaces, so the old record remains valid while the file is extended.
	makePadding := func(n int) []byte { return bytes.Repeat([]byte(" "), max(n, 0)) }
	if _, err := file.Write(makePadding(len(data) - int(size))); err != nil {
		return err
	}
	if _, err := file.WriteAt(slices.Concat(data, makePadding(int(size)-len(data))), 0); err != nil {
		return err
	}
	return file.Sync()
}

// checkRewritable rewrites the record of key unchanged, to test whether writeRecord can replace it.
func (f recordDirectory) checkRewritable(key string) error {
	data, err := os.ReadFile(f.getPath(key))
	if err != nil || f.overwriteInPlace(key, data) == nil {
		return err
	}
	return atomicfile.WriteFile(f.getPath(key), data, 0o600)
}

func (f recordDirectory) removeRecord(key string) error {
	atomicfile.RemoveTempFiles(f.getPath(key))
	if err := os.Remove(f.getPath(key)); isAbsent(key, err) {
		return nil
	} else if err != nil {
		return err
	}
	hitFailpoint(filepath.Base(string(f)) + "-file-removed")
	return atomicfile.SyncDir(string(f))
}

func (f recordDirectory) listKeys() ([]string, error) {
	entries, err := os.ReadDir(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var keys []string
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), recordExtension)
		if key, err := nameEncoding.DecodeString(name); ok && err == nil {
			keys = append(keys, string(key))
		}
	}
	return keys, nil
}

// checkWritable writes and removes a file. The name is fixed, so the next call removes the file of a
// killed process. The caller must hold a lock.
func (f recordDirectory) checkWritable() error {
	path := filepath.Join(string(f), ".probe")
	if err := atomicfile.WriteWithoutSync(path, []byte("probe"), 0o600); err != nil {
		return err
	}
	hitFailpoint("probe-written")
	return os.Remove(path)
}
