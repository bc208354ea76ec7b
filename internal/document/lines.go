package document

import (
	"bytes"
	"slices"
	"strings"
)

// InlineWhitespace is the set of whitespace characters within a line.
const InlineWhitespace = " \t"

// A Span is the half-open byte range [Start, End).
type Span struct{ Start, End int }

// ReplaceText returns a copy of src with text in place of the span.
func (s Span) ReplaceText(src []byte, text string) []byte {
	return slices.Concat(src[:s.Start], []byte(text), src[s.End:])
}

// DetectLineEnding returns the line end that src uses first.
func DetectLineEnding(src []byte) string {
	if i := bytes.IndexByte(src, '\n'); i > 0 && src[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// FindLineStart returns the start of the line that holds offset, after any BOM.
func FindLineStart(src []byte, offset int) int {
	start := bytes.LastIndexByte(src[:offset], '\n') + 1
	if start == 0 && bytes.HasPrefix(src, []byte(BOM)) {
		return len(BOM)
	}
	return start
}

// FindLineEnd returns the end of the line that holds offset, before its LF or CRLF.
func FindLineEnd(src []byte, offset int) int {
	return len(trimLineEnding(src[:FindNextLine(src, offset)], offset))
}

// FindNextLine returns the start of the line after offset, or the end of src.
func FindNextLine(src []byte, offset int) int {
	_, rest, _ := bytes.Cut(src[offset:], []byte("\n"))
	return len(src) - len(rest)
}

// GetIndent returns the indentation of the line that holds offset.
func GetIndent(src []byte, offset int) string {
	start := FindLineStart(src, offset)
	return string(src[start:SkipBytes(src, start, InlineWhitespace)])
}

// StartsLine reports whether only whitespace precedes offset on its line.
func StartsLine(src []byte, offset int) bool {
	return SkipBytes(src, FindLineStart(src, offset), InlineWhitespace) >= offset
}

// SkipBytes returns the first offset from offset on whose byte is not in set.
func SkipBytes(src []byte, offset int, set string) int {
	return len(src) - len(bytes.TrimLeft(src[offset:], set))
}

// FindNextToken skips white space and # comments.
func FindNextToken(src []byte, offset int) int {
	for {
		offset = SkipBytes(src, offset, " \t\r\n")
		if !HasByteAt(src, offset, '#') {
			return offset
		}
		offset = FindNextLine(src, offset)
	}
}

// HasByteAt reports whether src has char at offset.
func HasByteAt(src []byte, offset int, char byte) bool {
	return offset < len(src) && src[offset] == char
}

// InsertLines inserts lines at offset, which must be the start of a line or the end of src. It
// preserves the absence of a final line ending.
func InsertLines(src []byte, offset int, lines ...string) []byte {
	eol := DetectLineEnding(src)
	text := strings.Join(lines, eol)
	if offset > FindLineStart(src, offset) {
		return Span{offset, offset}.ReplaceText(src, eol+text)
	}
	return Span{offset, offset}.ReplaceText(src, text+eol)
}

// RemoveLines returns src without the lines that overlap spans, which must be sorted and share no
// line. It is the inverse of InsertLines.
func RemoveLines(src []byte, spans ...Span) []byte {
	out := make([]byte, 0, len(src))
	copyStart := 0
	for _, s := range spans {
		out = append(out, src[copyStart:FindLineStart(src, s.Start)]...)
		copyStart = FindNextLine(src, s.End)
	}
	if copyStart == len(src) && !bytes.HasSuffix(src, []byte("\n")) {
		return trimLineEnding(out, 0)
	}
	return append(out, src[copyStart:]...)
}

// trimLineEnding removes a final line ending, but keeps at least minLength bytes.
func trimLineEnding(text []byte, minLength int) []byte {
	if rest, ok := bytes.CutSuffix(text, []byte("\n")); ok {
		return text[:max(minLength, len(bytes.TrimSuffix(rest, []byte("\r"))))]
	}
	return text
}
