package termtext

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// MeasureWidth returns the number of terminal columns that text occupies.
func MeasureWidth(text string) int { return ansi.StringWidth(text) }

// PadRight appends spaces to text until it occupies minWidth columns.
func PadRight(text string, minWidth int) string {
	return text + strings.Repeat(" ", max(0, minWidth-MeasureWidth(text)))
}

// TruncateToWidth returns SanitizeLine(text), truncated to maxWidth columns with an
// ellipsis. A maxWidth below 1 is treated as 1.
func TruncateToWidth(text string, maxWidth int) string {
	return ansi.Truncate(SanitizeLine(text), max(1, maxWidth), "…")
}

// WrapLine wraps line at maxWidth columns, and starts each continuation line with indent.
// Unlike ansi.Wrap, it never breaks a `command`, a path or a URL, so they can be copied.
func WrapLine(line string, maxWidth int, indent string) string {
	var builder strings.Builder
	column := 0
	hasContent := false // false while only leading spaces have been written
	for i, word := range splitWords(line) {
		for j, segment := range splitAtWideCharacters(word) {
			separator := ""
			if i > 0 && j == 0 {
				separator = " "
			}
			column += len(separator)
			segmentWidth := MeasureWidth(segment)
			if hasContent && segment != "" && column+segmentWidth > maxWidth {
				separator = "\n" + indent
				column = len(indent)
			}
			builder.WriteString(separator + segment)
			column += segmentWidth
			hasContent = hasContent || segment != ""
		}
	}
	return builder.String()
}

// splitWords splits line at the spaces outside backquotes.
func splitWords(line string) []string {
	var words []string
	start := 0
	isQuoted := false
	for i := range len(line) {
		switch {
		case line[i] == '`':
			isQuoted = !isQuoted && strings.Contains(line[i+1:], "`")
		case line[i] == ' ' && !isQuoted:
			words = append(words, line[start:i])
			start = i + 1
		}
	}
	return append(words, line[start:])
}

// splitAtWideCharacters splits word at the break opportunities of a script without
// spaces, such as Chinese: between a wide character and a letter.
func splitAtWideCharacters(word string) []string {
	if strings.ContainsAny(word, "`/\\") {
		return []string{word}
	}
	var segments []string
	start := 0
	isAfterWide := false
	for offset := 0; offset < len(word); {
		cluster, width := ansi.FirstGraphemeCluster(word[offset:], ansi.GraphemeWidth)
		if first, _ := utf8.DecodeRuneInString(cluster); isAfterWide && unicode.IsLetter(first) {
			segments = append(segments, word[start:offset])
			start = offset
		}
		isAfterWide = width == 2
		offset += len(cluster)
	}
	return append(segments, word[start:])
}
