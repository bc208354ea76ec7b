package secrets

import (
	"bytes"
	"io"
	"slices"
	"strings"
)

// minMaskedLength excludes values that also occur in unrelated text, such as "1".
const minMaskedLength = 4

// MinCookieLength excludes from masking the cookie values that are settings, such as "true" or "en-US".
const MinCookieLength = 8

// ListCookieValues returns the values to mask in header, which is the value of a Cookie header.
func ListCookieValues(header string) []string {
	var values []string
	for cookie := range strings.SplitSeq(header, ";") {
		_, value, _ := strings.Cut(cookie, "=")
		if value = strings.Trim(value, `" `); len(value) >= MinCookieLength {
			values = append(values, value)
		}
	}
	return values
}

// ListCredentials returns the credentials in environ, whose elements are NAME=value, and in args.
func ListCredentials(environ, args []string) []string {
	var values []string
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		for _, span := range FindCredentials(name, value) {
			values = append(values, value[span.Start:span.End])
		}
	}
	for index, arg := range args {
		for _, span := range FindInArgument(args, index) {
			values = append(values, arg[span.Start:span.End])
		}
	}
	return values
}

// MaskValues returns text with "..." in place of each of values.
func MaskValues(text string, values []string) string {
	var masked strings.Builder
	writer := NewMaskingWriter(&masked, values)
	_, _ = io.WriteString(writer, text) // a strings.Builder returns no error
	_ = writer.Flush()
	return masked.String()
}

// A MaskingWriter copies a stream with "..." in place of each known value, even one
// that is split across writes. It is not safe for concurrent use.
type MaskingWriter struct {
	output  io.Writer
	values  [][]byte // longest first, since one may be a prefix of another
	pending []byte   // the end of the stream, if it is a prefix of a value
}

// NewMaskingWriter returns a writer that masks values. Call Flush at the end of the stream.
func NewMaskingWriter(output io.Writer, values []string) *MaskingWriter {
	writer := &MaskingWriter{output: output}
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= minMaskedLength {
			writer.values = append(writer.values, []byte(value))
		}
	}
	slices.SortFunc(writer.values, func(a, b []byte) int { return len(b) - len(a) })
	return writer
}

// Write implements io.Writer.
func (w *MaskingWriter) Write(data []byte) (int, error) {
	w.pending = append(w.pending, data...)
	return len(data), w.writePending(false)
}

// Flush writes the bytes that Write has buffered.
func (w *MaskingWriter) Flush() error { return w.writePending(true) }

func (w *MaskingWriter) writePending(isEndOfStream bool) error {
	var masked []byte
	startsPending := func(value []byte) bool { return bytes.HasPrefix(w.pending, value) }
	extendsPending := func(value []byte) bool {
		return len(value) > len(w.pending) && bytes.HasPrefix(value, w.pending)
	}
	for len(w.pending) > 0 {
		if !isEndOfStream && slices.ContainsFunc(w.values, extendsPending) {
			break
		}
		if index := slices.IndexFunc(w.values, startsPending); index >= 0 {
			masked = append(masked, redactedText...)
			w.pending = w.pending[len(w.values[index]):]
			continue
		}
		masked = append(masked, w.pending[0])
		w.pending = w.pending[1:]
	}
	if len(masked) == 0 {
		return nil
	}
	_, err := w.output.Write(masked)
	return err
}
