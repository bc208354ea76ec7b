package upstream

import (
	"bytes"
	"io"
	"strconv"
	"time"

	"golang.org/x/net/http/httpguts"

	"mcp-connect/internal/mcp/wire"
)

// A streamPosition is the resumption state of an event stream. It is kept across connections.
type streamPosition struct {
	lastID     string
	retryDelay time.Duration
}

// An eventReader reads server-sent events.
type eventReader struct {
	lines *wire.LineReader
	limit int
	*streamPosition
}

func newEventReader(r io.Reader, limit int, position *streamPosition) eventReader {
	lines := wire.NewLineReader(&lineEndNormalizer{reader: r}, limit+len("data: "))
	return eventReader{lines: lines, limit: limit, streamPosition: position}
}

// A lineEndNormalizer replaces each CRLF and each lone CR with LF. It does not wait for the byte
// after a CR, which may be the last one of an event.
type lineEndNormalizer struct {
	reader    io.Reader
	isAfterCR bool
}

func (n *lineEndNormalizer) Read(p []byte) (int, error) {
	count, err := n.reader.Read(p)
	length := 0
	for rest := p[:count]; len(rest) > 0; {
		if n.isAfterCR {
			rest = bytes.TrimPrefix(rest, []byte("\n"))
		}
		var segment []byte
		segment, rest, n.isAfterCR = bytes.Cut(rest, []byte("\r"))
		length += copy(p[length:], segment)
		if n.isAfterCR {
			p[length] = '\n'
			length++
		}
	}
	return length, err
}

// readEvent returns the next event that has data. Reading can continue after a *wire.TooLargeError.
func (e eventReader) readEvent() (name string, data []byte, err error) {
	var tooLarge error
	id := e.lastID
	for {
		line, err := e.lines.ReadLine()
		if _, isOversized := err.(*wire.TooLargeError); isOversized { //nolint:errorlint // never wrapped
			tooLarge = err
			continue
		} else if err != nil {
			return "", nil, err
		}
		if len(line) == 0 {
			// Only a complete event advances the position. Otherwise resumption would skip a
			// truncated event.
			e.lastID = id
			if tooLarge != nil || len(bytes.TrimSpace(data)) > 0 {
				return name, data, tooLarge
			}
			name, data = "", nil
			continue
		}
		field, value, _ := bytes.Cut(bytes.TrimPrefix(line, []byte(byteOrderMark)), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "id":
			if httpguts.ValidHeaderFieldValue(string(value)) {
				id = string(value)
			}
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				e.retryDelay = time.Duration(ms) * time.Millisecond
			}
		case "data":
			switch {
			case tooLarge != nil:
			case len(value) > e.limit || data != nil && len(data)+len("\n")+len(value) > e.limit:
				tooLarge, data = new(wire.TooLargeError), nil
			case data == nil:
				data = value
			default:
				data = append(append(data, '\n'), value...)
			}
		}
	}
}

// dispatchEvents dispatches the messages of stream until it ends or, if origin is not nil, until
// origin has its response.
func (s *session) dispatchEvents(stream eventReader, origin *pendingRequest) error {
	for origin == nil || len(origin.response) == 0 {
		name, data, err := stream.readEvent()
		switch tooLarge, isOversized := err.(*wire.TooLargeError); { //nolint:errorlint // never wrapped
		case isOversized && origin != nil && !tooLarge.IsRequest:
			return errTooLarge
		case isOversized:
			s.handleOversized(tooLarge)
		case err != nil:
			return errStreamInterrupted
		case name == "" || name == "message":
			s.dispatchInput(data, origin)
		}
	}
	return nil
}
