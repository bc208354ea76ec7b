package wire

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"
)

// MaxMessageSize is the maximum size of a message in bytes.
const MaxMessageSize = 128 << 20

const (
	minBufferSize = 2 << 10
	maxBufferSize = 32 << 10 // a longer line continues in pooled chunks
	chunkSize     = 256 << 10
	idSearchSize  = 1 << 10 // bytes at each end of an oversized line that are searched for its ID
)

// chunkPool buffers a long line until its length is known, so that it is copied only once.
var chunkPool = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A TooLargeError reports a message that exceeded the size limit and was skipped.
type TooLargeError struct {
	ID        Raw  // nil if no ID was found
	IsRequest bool // the message has a "method" member
}

func (*TooLargeError) Error() string { return "message is over the limit of 128 MiB" }

// A LineReader reads lines that end in LF or CRLF. Unlike with bufio.Scanner, a returned line stays
// valid after later reads, and reading continues after an oversized line.
type LineReader struct {
	reader        io.Reader
	limit         int
	parts         [][]byte // the start of a long line, which continues in buffer
	partsLength   int      // the total length of parts
	buffer        []byte   // read and not yet returned
	scannedLength int      // the length of the prefix of buffer that contains no LF
	err           error
}

// NewLineReader reads lines of up to limit bytes from r.
func NewLineReader(r io.Reader, limit int) *LineReader { return &LineReader{reader: r, limit: limit} }

// ReadLine returns the next line without its terminator, which the last line may omit. Reading can
// continue after a *TooLargeError.
func (l *LineReader) ReadLine() ([]byte, error) {
	var head []byte // the first bytes of an oversized line that is being skipped
	for {
		i := bytes.IndexByte(l.buffer[l.scannedLength:], '\n')
		switch {
		case i >= 0:
			return l.consumeLine(l.scannedLength+i, 1, head)
		case errors.Is(l.err, io.EOF) && l.partsLength+len(l.buffer) > 0:
			return l.consumeLine(len(l.buffer), 0, head)
		case l.err != nil:
			return nil, l.err
		}
		if head == nil && l.partsLength+len(l.buffer) > l.limit+1 {
			first := append(l.parts, l.buffer)[0]
			head = bytes.Clone(first[:min(idSearchSize, len(first))])
			l.joinParts(len(l.parts) - 1)
		}
		if head != nil && len(l.buffer) > idSearchSize {
			l.buffer = l.buffer[:copy(l.buffer, l.buffer[len(l.buffer)-idSearchSize:])]
		}
		l.fillBuffer()
	}
}

// IsDrained reports whether the input has ended and every line has been returned.
func (l *LineReader) IsDrained() bool {
	return l.err != nil && l.partsLength == 0 && len(bytes.TrimSpace(l.buffer)) == 0
}

// joinParts replaces buffer with the concatenation of parts[firstIndex:] and buffer.
func (l *LineReader) joinParts(firstIndex int) {
	if l.parts == nil {
		return
	}
	parts := append(slices.Clip(l.parts), l.buffer)
	l.buffer = bytes.Join(parts[firstIndex:], nil)
	l.parts, l.partsLength = nil, 0
	for _, part := range parts[1:] {
		chunkPool.Put((*[chunkSize]byte)(part[:chunkSize]))
	}
}

// consumeLine removes a line of lineLength bytes and its terminator from the buffer.
func (l *LineReader) consumeLine(lineLength, terminatorLength int, head []byte) ([]byte, error) {
	lineLength += l.partsLength
	l.joinParts(0)
	line := bytes.TrimSuffix(l.buffer[:lineLength:lineLength], []byte("\r"))
	l.buffer, l.scannedLength = l.buffer[lineLength+terminatorLength:], 0
	if len(l.buffer) == 0 && lineLength > minBufferSize {
		l.buffer = nil // an idle reader must not retain the long line
	}
	if head == nil && len(line) <= l.limit {
		return line, nil
	}
	if head == nil {
		head = line[:min(idSearchSize, len(line))]
	}
	return nil, newTooLargeError(head, line[max(0, len(line)-idSearchSize):])
}

func (l *LineReader) fillBuffer() {
	switch {
	case cap(l.buffer)-len(l.buffer) >= minBufferSize/8:
	case len(l.buffer) < maxBufferSize:
		l.buffer = append(make([]byte, 0, 4*len(l.buffer)+minBufferSize), l.buffer...)
	default:
		l.parts = append(l.parts, l.buffer)
		l.partsLength += len(l.buffer)
		l.buffer = chunkPool.Get().(*[chunkSize]byte)[:0]
	}
	l.scannedLength = len(l.buffer)
	var n int
	n, l.err = l.reader.Read(l.buffer[len(l.buffer):cap(l.buffer)])
	l.buffer = l.buffer[:len(l.buffer)+n]
}

// newTooLargeError finds the ID of a message of which only head and tail were kept. One member
// accounts for the size, so each small member is entirely in head or in tail.
func newTooLargeError(head, tail []byte) *TooLargeError {
	var members Object
	_ = decodeValue(head[max(0, bytes.IndexByte(head, '{')):], func(d decoder) error {
		return d.readMembers(func(m member) (err error) {
			if m.value, err = d.readRawValue(); err == nil {
				members = append(members, m)
			}
			return err
		})
	})
	// Only after a comma at the top level does the rest parse as an object.
	for i, character := range tail {
		if character != ',' {
			continue
		}
		if last, err := ParseObject(append([]byte("{"), tail[i+1:]...)); err == nil {
			members = append(members, last...)
			break
		}
	}
	return &TooLargeError{ID: members.Get("id"), IsRequest: members.Get("method") != nil}
}
