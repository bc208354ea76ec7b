package wire

import (
	"bytes"
	"io"
	"strconv"
)

// A FrameReader reads the output of a local server: one message on each line or, as in the Language
// Server Protocol, each message after a Content-Length header.
type FrameReader struct {
	lines *LineReader
	// After the first newline-delimited message, a Content-Length line is only log output.
	isLineDelimited bool
}

// NewFrameReader reads frames of up to limit bytes from r.
func NewFrameReader(r io.Reader, limit int) *FrameReader {
	return &FrameReader{lines: NewLineReader(r, limit)}
}

// ReadFrame returns the next line that is not blank, or the next body. Reading can continue after a
// *TooLargeError.
func (f *FrameReader) ReadFrame() ([]byte, error) {
	bodyLength := 0
	for {
		line, err := f.lines.ReadLine()
		if err != nil {
			return nil, err
		}
		line = bytes.TrimPrefix(bytes.TrimSpace(line), []byte("\uFEFF"))
		switch {
		case len(line) == 0 && bodyLength > 0:
			return f.readBody(bodyLength)
		case len(line) == 0:
			continue
		case f.isLineDelimited:
			return line, nil
		}
		name, value, _ := bytes.Cut(line, []byte(":"))
		length, err := strconv.ParseUint(string(bytes.TrimSpace(value[:min(len(value), 32)])), 10, 31)
		switch {
		case err == nil && bytes.EqualFold(name, []byte("Content-Length")):
			bodyLength = int(length)
		case !bytes.EqualFold(name, []byte("Content-Type")):
			f.isLineDelimited = line[0] == '{' && bytes.Contains(line, []byte(`"jsonrpc"`))
			return line, nil
		}
	}
}

func (f *FrameReader) readBody(length int) ([]byte, error) {
	if length <= f.lines.limit {
		return f.lines.readBytes(length)
	}
	head, err := f.lines.readBytes(min(idSearchSize, length))
	tail := head
	for remaining := length - len(head); remaining > 0 && err == nil; remaining -= len(tail) {
		// The partial chunk is read first, so that the last one is complete.
		tail, err = f.lines.readBytes((remaining-1)%idSearchSize + 1)
	}
	if err != nil {
		return nil, err
	}
	return nil, newTooLargeError(head, tail)
}

// readBytes returns the count bytes that follow the last line.
func (l *LineReader) readBytes(count int) ([]byte, error) {
	data := make([]byte, count)
	copiedCount := copy(data, l.buffer)
	l.buffer = l.buffer[copiedCount:]
	if copiedCount == count {
		return data, nil
	}
	if l.err == nil {
		_, l.err = io.ReadFull(l.reader, data[copiedCount:])
	}
	if l.err != nil {
		return nil, l.err
	}
	return data, nil
}
