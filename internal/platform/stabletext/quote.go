// Package stabletext formats text for digests that are stored, and so must not change
// with the Go release that built the program.
package stabletext

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/rangetable"
)

// A UnicodeVersion selects the characters that Quote leaves unescaped.
type UnicodeVersion string

// The versions of Go 1.26 and of Go 1.27.
const (
	Unicode15 UnicodeVersion = "15.0.0"
	Unicode17 UnicodeVersion = "17.0.0"
)

// QuoteString returns what strconv.Quote, or %q, returns in a Go release with Unicode version v.
// Those escape every unassigned character, so their result changes with each version.
func (v UnicodeVersion) QuoteString(text string) string {
	assigned := rangetable.Assigned(string(v))
	var quoted strings.Builder
	quoted.WriteByte('"')
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		quote := strconv.QuoteToASCII
		if unicode.Is(assigned, r) {
			quote = strconv.Quote
		}
		character := quote(text[:size])
		quoted.WriteString(character[1 : len(character)-1])
		text = text[size:]
	}
	quoted.WriteByte('"')
	return quoted.String()
}
