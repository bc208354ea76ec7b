package document

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// EncodeJSON returns value as compact JSON, without escaping <, > and &.
func EncodeJSON(value any) (json.RawMessage, error) {
	var buffer bytes.Buffer
	enc := json.NewEncoder(&buffer)
	enc.SetEscapeHTML(false)
	err := enc.Encode(value)
	return bytes.TrimSpace(buffer.Bytes()), err
}

// NestValue wraps value in one object for each key of path.
func NestValue(value json.RawMessage, path []string) json.RawMessage {
	for _, key := range slices.Backward(path) {
		value = fmt.Appendf(nil, "{%s:%s}", AppendString(nil, key), value)
	}
	return value
}

// A Child is a member of a JSON object or, without a name, an item of an array.
type Child struct {
	Name   string
	Value  json.RawMessage // shares memory with its parent
	Offset int             // offset of Value in the parent
}

// IterateChildren yields the children of valid JSON in order. A scalar has none.
func IterateChildren(parent json.RawMessage) iter.Seq[Child] {
	return func(yield func(Child) bool) {
		dec := jsontext.NewDecoder(bytes.NewBuffer(parent),
			jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		open, _ := dec.ReadToken()
		for kind := open.Kind(); kind == '{' || kind == '['; {
			var child Child
			if kind == '{' {
				name, err := dec.ReadToken()
				if err != nil || name.Kind() != '"' {
					return
				}
				child.Name = name.String()
			}
			value, err := dec.ReadValue()
			if err != nil {
				return
			}
			end := int(dec.InputOffset())
			child.Offset = end - len(value)
			child.Value = parent[child.Offset:end:end]
			if !yield(child) {
				return
			}
		}
	}
}

// AppendString appends s as a JSON string.
func AppendString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // replaces invalid UTF-8, as encoding/json does
	return dst
}

// AppendFloat appends number as JSON, using literal if that is valid JSON. Infinities and NaN,
// which JSON cannot represent, become strings.
func AppendFloat(dst []byte, number float64, literal string) []byte {
	switch {
	case json.Valid([]byte(literal)):
		return append(dst, literal...)
	case math.IsInf(number, 0), math.IsNaN(number):
		return AppendString(dst, literal)
	}
	return strconv.AppendFloat(dst, number, 'g', -1, 64)
}

// UnquoteString returns the text of a valid JSON string.
func UnquoteString(value json.RawMessage) string {
	text, _ := jsontext.AppendUnquote(nil, value)
	return string(text)
}

// QuoteString returns text as a double-quoted string that is valid in both TOML and YAML.
func QuoteString(text string) string {
	var buffer strings.Builder
	for _, r := range string(AppendString(nil, text)) {
		if r > 0xffff || unicode.IsPrint(r) {
			buffer.WriteRune(r)
		} else {
			fmt.Fprintf(&buffer, `\u%04x`, r)
		}
	}
	return buffer.String()
}
