package stabletext

import (
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"fmt"
	"strings"
	"unicode/utf8"
)

// MarshalJSON returns what json.Marshal returns in Go 1.26. It escapes strings itself,
// because Go 1.27 writes invalid UTF-8 differently.
func MarshalJSON(value any) ([]byte, error) {
	return jsonv2.Marshal(value, json.DefaultOptionsV1(), jsonv2.WithMarshalers(jsonv2.MarshalFunc(marshalString)))
}

func marshalString(text string) ([]byte, error) {
	const shortEscaped, shortEscapes = "\"\\\b\f\n\r\t", `"\bfnrt`
	quoted := []byte{'"'}
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		isInvalid := r == utf8.RuneError && size == 1
		switch index := strings.IndexRune(shortEscaped, r); {
		case index >= 0:
			quoted = append(quoted, '\\', shortEscapes[index])
		case r < ' ', isInvalid, strings.ContainsRune("<>&\u2028\u2029", r):
			quoted = fmt.Appendf(quoted, `\u%04x`, r)
		default:
			quoted = append(quoted, text[:size]...)
		}
		text = text[size:]
	}
	return append(quoted, '"'), nil
}
