// Package wire reads and writes JSON-RPC messages without interpreting their
// payloads, so that unknown fields, key order and every digit pass through.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"

	"mcp-connect/internal/document"
)

// Raw is one JSON value, as it was written.
type Raw = json.RawMessage

// An Object is a JSON object whose values keep their original encoding. A nil Object represents an
// absent value. Objects are immutable.
type Object []member

type member struct {
	key   []byte // with its quotes and escapes
	name  []byte
	value Raw
}

// ParseObject splits data into members, which share its memory.
func ParseObject(data []byte) (Object, error) {
	var o Object
	err := decodeValue(data, func(d decoder) (err error) {
		o, err = d.readObject()
		return err
	})
	return o, err
}

// Get returns the value of the named member, or nil. The last of duplicate members takes
// precedence, as in most JSON parsers.
func (o Object) Get(name string) Raw {
	for _, m := range slices.Backward(o) {
		if string(m.name) == name {
			return m.value
		}
	}
	return nil
}

// GetString returns the named value if it is a string, and "" otherwise.
func (o Object) GetString(name string) string { return DecodeString(o.Get(name)) }

// IsTrue reports whether the named value is true.
func (o Object) IsTrue(name string) bool { return string(o.Get(name)) == "true" }

// GetObject returns the named value if it is an object, and nil otherwise.
func (o Object) GetObject(name string) Object {
	value := o.Get(name)
	if len(value) == 0 || value[0] != '{' {
		return nil
	}
	child, _ := ParseObject(value)
	return child
}

// All yields the members in order.
func (o Object) All() iter.Seq2[string, Raw] {
	return func(yield func(string, Raw) bool) {
		for _, m := range o {
			if !yield(string(m.name), m.value) {
				return
			}
		}
	}
}

// With returns a copy of o with name set to value. An existing member keeps its index.
func (o Object) With(name string, value Raw) Object {
	clone := append(make(Object, 0, len(o)+1), o...)
	for i := range slices.Backward(clone) {
		if string(clone[i].name) == name {
			clone[i].value = value
			return clone
		}
	}
	return append(clone, member{key: EncodeString(name), name: []byte(name), value: value})
}

// WithDefault returns o with name set to value unless it is set already.
func (o Object) WithDefault(name string, value Raw) Object {
	if o.Get(name) != nil {
		return o
	}
	return o.With(name, value)
}

// Without returns a copy of o without the named members.
func (o Object) Without(names ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m member) bool {
		return slices.Contains(names, string(m.name))
	})
}

// EstimateSize returns the length of o's encoding, to within one byte.
func (o Object) EstimateSize() int {
	n := 2
	for _, m := range o {
		n += len(m.key) + len(m.value) + 2
	}
	return n
}

// EncodeJSON encodes o. The nil Object gives {}.
func (o Object) EncodeJSON() Raw {
	buffer := bytes.NewBuffer(make([]byte, 0, o.EstimateSize()))
	o.encodeTo(buffer)
	return buffer.Bytes()
}

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) { return o.EncodeJSON(), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (o *Object) UnmarshalJSON(data []byte) (err error) {
	*o, err = ParseObject(bytes.Clone(data))
	return err
}

// A bufferedWriter is a bytes.Buffer or a bufio.Writer. Neither requires an error check after each
// write.
type bufferedWriter interface {
	io.Writer
	io.StringWriter
}

func (o Object) encodeTo(w bufferedWriter) {
	separator := ""
	_, _ = w.WriteString("{")
	for _, m := range o {
		_, _ = w.WriteString(separator)
		m.encodeTo(w)
		separator = ","
	}
	_, _ = w.WriteString("}")
}

func (m member) encodeTo(w bufferedWriter) {
	_, _ = w.Write(m.key)
	_, _ = w.WriteString(":")
	_, _ = w.Write(m.value)
}

// EncodeString encodes s as a JSON string.
func EncodeString(s string) Raw { return document.AppendString(make([]byte, 0, len(s)+2), s) }

// DecodeString decodes a JSON string. It returns "" for any other value.
func DecodeString(value Raw) string {
	if len(value) < 2 || value[0] != '"' {
		return ""
	}
	if bytes.IndexByte(value, '\\') >= 0 {
		return document.UnquoteString(value)
	}
	return string(value[1 : len(value)-1])
}

// decodeMemberName returns the name that key encodes. It allocates only if key has an escape.
func decodeMemberName(key []byte) []byte {
	if bytes.IndexByte(key, '\\') >= 0 {
		return []byte(document.UnquoteString(key))
	}
	return key[1 : len(key)-1]
}

// MustMarshal encodes a value of a type that this program defines. It panics if encoding fails.
func MustMarshal(value any) Raw {
	encoded, err := document.EncodeJSON(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// MustMarshalObject is MustMarshal for a struct.
func MustMarshalObject(v any) Object {
	o, err := ParseObject(MustMarshal(v))
	if err != nil {
		panic(err)
	}
	return o
}

// ParseArray splits a JSON array into its elements, which share its memory.
func ParseArray(array Raw) ([]Raw, error) {
	var items []Raw
	err := decodeValue(array, func(d decoder) error {
		return d.readContainer('[', func() error {
			item, err := d.readRawValue()
			items = append(items, item)
			return err
		})
	})
	return items, err
}

// EncodeArray joins values into a JSON array.
func EncodeArray(items []Raw) Raw {
	size := 2
	for _, item := range items {
		size += len(item) + 1
	}
	array := append(make(Raw, 0, size), '[')
	for i, item := range items {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, item...)
	}
	return append(array, ']')
}

var errUnexpectedStructure = errors.New("unexpected JSON structure")
