package credentials

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
)

// A keyringEntry is one value in the keyring, stored under these account names:
//
//	KEY@ID         the header: the value, or the bank and count of its parts
//	KEY@ID.BANK.N  part N of a value that exceeds the size limit, in base64
//
// A writer fills the bank (0 or 1) that the header does not refer to, and writes the header last. Parts
// are written in ascending and deleted in descending order, so the parts left by a killed writer are
// contiguous from index 0.
type keyringEntry struct {
	client  *keyringClient
	account string
	lastBus string
}

type entryHeader struct {
	recordFormat
	Value     []byte `json:"value,omitempty"`
	Bank      int    `json:"bank,omitempty"`
	PartCount int    `json:"parts,omitempty"`
	Checksum  []byte `json:"sha256,omitempty"`
}

func (c *keyringClient) newEntry(key string, keyMarker marker) keyringEntry {
	label := (&url.URL{Path: key}).EscapedPath() // identifies the entry in a keyring manager
	return keyringEntry{client: c, account: fmt.Sprintf("%.64s@%s", label, keyMarker.ID), lastBus: keyMarker.Bus}
}

func (e keyringEntry) formatPartAccount(bank, partIndex int) string {
	return fmt.Sprintf("%s.%d.%d", e.account, bank, partIndex)
}

func (e keyringEntry) readHeader(ctx context.Context) (entryHeader, error) {
	var header entryHeader
	text, err := e.getItem(ctx, e.account)
	if err == nil {
		err = decodeRecord([]byte(text), &header)
	}
	return header, err
}

func (e keyringEntry) readValue(ctx context.Context) ([]byte, error) {
	header, err := e.readHeader(ctx)
	if err != nil || header.PartCount == 0 {
		return header.Value, err
	}
	var encoded []byte
	for partIndex := range header.PartCount {
		text, err := e.getItem(ctx, e.formatPartAccount(header.Bank, partIndex))
		if errors.Is(err, errKeyringTimeout) {
			return nil, err
		}
		if err != nil { // a concurrently deleted part can cause errors other than ErrNotFound
			return nil, errIncomplete
		}
		encoded = append(encoded, text...)
	}
	value, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil || !bytes.Equal(computeChecksum(value), header.Checksum) {
		return nil, errIncomplete
	}
	return value, nil
}

// writeValue replaces the value whose current header is old.
func (e keyringEntry) writeValue(ctx context.Context, old entryHeader, value []byte) error {
	header := entryHeader{recordFormat: currentFormat, Value: value}
	if limit := e.client.maxEntryBytes; limit > 0 && len(header.encodeJSON()) > limit {
		header = entryHeader{recordFormat: currentFormat, Checksum: computeChecksum(value)}
		if old.PartCount > 0 && old.Bank == 0 {
			header.Bank = 1
		}
		for part := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, value), limit) {
			if err := e.setItem(ctx, e.formatPartAccount(header.Bank, header.PartCount), string(part)); err != nil {
				return err
			}
			hitFailpoint("part-written")
			header.PartCount++
		}
	}
	if err := e.setItem(ctx, e.account, header.encodeJSON()); err != nil {
		return err
	}
	hitFailpoint("head-written")
	_ = e.deleteUnusedParts(ctx, header) // the value is stored, and the next write retries the cleanup
	return nil
}

func (e keyringEntry) deleteValue(ctx context.Context) error {
	if _, err := e.readHeader(ctx); !isReplaceable(err) {
		return err
	}
	if err := e.deleteItem(ctx, e.account); err != nil {
		return err
	}
	hitFailpoint("head-removed")
	return e.deleteUnusedParts(ctx, entryHeader{})
}

// deleteUnusedParts deletes every part that header does not refer to.
func (e keyringEntry) deleteUnusedParts(ctx context.Context, header entryHeader) error {
	for bank := range 2 {
		first := 0
		if bank == header.Bank {
			first = header.PartCount
		}
		if err := e.deletePartsFrom(ctx, bank, first); err != nil {
			return err
		}
	}
	return nil
}

func (e keyringEntry) deletePartsFrom(ctx context.Context, bank, partIndex int) error {
	if _, err := e.getItem(ctx, e.formatPartAccount(bank, partIndex)); errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if err := e.deletePartsFrom(ctx, bank, partIndex+1); err != nil {
		return err
	}
	if err := e.deleteItem(ctx, e.formatPartAccount(bank, partIndex)); err != nil {
		return err
	}
	hitFailpoint("part-removed")
	return nil
}

func (e keyringEntry) getItem(ctx context.Context, account string) (string, error) {
	return e.client.callWithTimeout(ctx, e.lastBus, func() (string, error) { return e.client.backend.getItem(account) })
}

func (e keyringEntry) setItem(ctx context.Context, account, text string) error {
	_, err := e.client.callWithTimeout(ctx, e.lastBus, func() (string, error) {
		return "", e.client.backend.setItem(account, text)
	})
	return err
}

func (e keyringEntry) deleteItem(ctx context.Context, account string) error {
	_, err := e.client.callWithTimeout(ctx, e.lastBus, func() (string, error) {
		return "", e.client.backend.deleteItem(account)
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// encodeJSON returns h as ASCII, which every keyring stores unchanged.
func (h entryHeader) encodeJSON() string {
	data, _ := json.Marshal(h) // numbers and bytes cannot fail
	return string(data)
}

func computeChecksum(value []byte) []byte {
	sum := sha256.Sum256(value)
	return sum[:]
}
