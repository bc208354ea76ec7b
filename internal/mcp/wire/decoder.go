package wire

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// A decoder validates JSON and splits it in one pass, without copying it.
type decoder struct {
	*jsontext.Decoder
	data []byte
}

var (
	decoderPool = sync.Pool{New: func() any { return new(jsontext.Decoder) }}
	// Accept all JSON that a direct connection to the server would transmit.
	allowDuplicateNames = jsontext.AllowDuplicateNames(true)
	allowInvalidUTF8    = jsontext.AllowInvalidUTF8(true)
	rejectInvalidUTF8   = jsontext.AllowInvalidUTF8(false)
)

// decodeValue calls read to consume the one JSON value in data, and rejects trailing data.
func decodeValue(data []byte, read func(decoder) error) error {
	return decodeWithOption(data, allowInvalidUTF8, read)
}

// decodeAsUTF8 is decodeValue for external input: it replaces invalid UTF-8 with U+FFFD, because one
// invalid byte ends the connection of a strict peer. Valid input is read only once; for other input,
// read is called again.
func decodeAsUTF8(data []byte, read func(decoder) error) error {
	if decodeWithOption(data, rejectInvalidUTF8, read) == nil {
		return nil
	}
	// The strict pass also rejects an escaped lone surrogate, which is preserved.
	if !utf8.Valid(data) {
		data, _ = unicode.UTF8.NewDecoder().Bytes(data) // this decoder returns no error
	}
	return decodeValue(data, read)
}

func decodeWithOption(data []byte, option jsontext.Options, read func(decoder) error) error {
	d := decoder{decoderPool.Get().(*jsontext.Decoder), data}
	d.Reset(bytes.NewBuffer(data), allowDuplicateNames, option)
	defer func() {
		d.Reset(new(bytes.Buffer)) // the pooled decoder must not retain data
		decoderPool.Put(d.Decoder)
	}()
	if err := read(d); err != nil {
		return err
	}
	if len(bytes.TrimSpace(data[d.InputOffset():])) > 0 {
		return errUnexpectedStructure
	}
	return nil
}

func (d decoder) readRawValue() (Raw, error) {
	v, err := d.ReadValue()
	if err != nil {
		return nil, err
	}
	// The slice that ReadValue returns is valid only until the decoder's next call.
	end := int(d.InputOffset())
	return d.data[end-len(v) : end : end], nil
}

// readContainer calls visit for each element of the array or object whose delimiter is open.
func (d decoder) readContainer(open jsontext.Kind, visit func() error) error {
	switch token, err := d.ReadToken(); {
	case errors.Is(err, io.EOF) || err == nil && token.Kind() != open:
		return errUnexpectedStructure
	case err != nil:
		return err
	}
	for kind := d.PeekKind(); kind != '}' && kind != ']'; kind = d.PeekKind() {
		if err := visit(); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}

// readMembers calls visit with the key of each member. visit must consume the value.
func (d decoder) readMembers(visit func(member) error) error {
	return d.readContainer('{', func() error {
		key, err := d.readRawValue()
		if err != nil {
			return err
		}
		return visit(member{key: key, name: decodeMemberName(key)})
	})
}

func (d decoder) readObject() (Object, error) {
	o := make(Object, 0, 4)
	err := d.readMembers(func(m member) (err error) {
		m.value, err = d.readRawValue()
		o = append(o, m)
		return err
	})
	if err != nil {
		return nil, err
	}
	return o, nil
}
