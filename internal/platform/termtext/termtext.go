// Package termtext sanitizes untrusted text for a terminal, and fits text to a width.
package termtext

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// isUnsafeControl reports whether r is a bidirectional control character, or a control
// character other than LF and tab.
func isUnsafeControl(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r)
}

// SanitizeText returns text without escape sequences and control characters, except LF and tab.
func SanitizeText(text string) string {
	// ansi.Strip would parse an invalid byte from 0x80 to 0x9f as the start of a sequence.
	text = ansi.Strip(strings.ToValidUTF8(text, "\uFFFD"))
	return strings.Map(func(r rune) rune {
		if isUnsafeControl(r) {
			return -1
		}
		return r
	}, text)
}

// SanitizeLine is SanitizeText with each run of whitespace replaced by one space.
func SanitizeLine(text string) string { return strings.Join(strings.Fields(SanitizeText(text)), " ") }

// TruncateRunes returns SanitizeLine(text), truncated to maxRunes with an ellipsis.
func TruncateRunes(text string, maxRunes int) string {
	runes := []rune(SanitizeLine(text))
	if len(runes) <= maxRunes {
		return string(runes)
	}
	return string(runes[:max(0, maxRunes-1)]) + "…"
}

// SanitizeJSON escapes the control characters that JSON allows unescaped.
func SanitizeJSON(document string) string {
	var builder strings.Builder
	for _, r := range document {
		if r > '~' && isUnsafeControl(r) {
			fmt.Fprintf(&builder, `\u%04x`, r)
		} else {
			builder.WriteRune(r)
		}
	}
	return builder.String()
}
