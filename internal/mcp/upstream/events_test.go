package upstream

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/net/http/httpguts"
	"pgregory.net/rapid"
)

// readEvents returns each event as name=data, or as "skipped".
func readEvents(r io.Reader, limit int) (actual []string, position streamPosition) {
	for stream := newEventReader(r, limit, &position); ; {
		switch name, data, err := stream.readEvent(); {
		case errors.Is(err, io.EOF):
			return actual, position
		case err != nil:
			actual = append(actual, "skipped")
		default:
			actual = append(actual, name+"="+string(data))
		}
	}
}

var eventCases = []struct {
	stream   string
	expected []string
	at       streamPosition
}{
	{"data: a\n\ndata:b\r\n\r\ndata:  c\n\n", []string{"=a", "=b", "= c"}, streamPosition{}},
	{"\uFEFFevent: endpoint\ndata: /x\n\n", []string{"endpoint=/x"}, streamPosition{}},
	{"data: a\r\rdata: b\r\ndata: c\n\rid: 1\r\r", []string{"=a", "=b\nc"}, streamPosition{lastID: "1"}},
	{"data: a\n: note\nodd: 1\ndata\ndata: b\n\n", []string{"=a\n\nb"}, streamPosition{}},
	{":\n\nevent: ping\ndata:\n\ndata: a\n\n", []string{"=a"}, streamPosition{}},
	{"id: 1\nretry: 50\ndata:\n\nretry: -1\nretry: soon\n\n", nil, streamPosition{"1", 50 * time.Millisecond}},
	{"id: 1\ndata: a\n\nid: 2\ndata: cut\n", []string{"=a"}, streamPosition{lastID: "1"}},
	{"id: 1\n\nid: a\x00b\n\n", nil, streamPosition{lastID: "1"}},
	{"id: 1\n\nid\n\n", nil, streamPosition{}},
	{"data: 0123456789abcdef\n\n", []string{"=0123456789abcdef"}, streamPosition{}},
	{"id: 1\ndata: 0123456789abcdefg\n\ndata: a\n\n", []string{"skipped", "=a"}, streamPosition{lastID: "1"}},
	{"data: 01234567\ndata: 01234567\n\ndata: a\n\n", []string{"skipped", "=a"}, streamPosition{}},
}

func TestEventReaderParsesStreams(t *testing.T) {
	for _, c := range eventCases {
		actual, position := readEvents(strings.NewReader(c.stream), 16)
		if !slices.Equal(actual, c.expected) || position != c.at {
			t.Errorf("%q: actual %q at %v, expected %q at %v", c.stream, actual, position, c.expected, c.at)
		}
	}
}

func TestEventReaderResumesWithoutLossOrDuplicates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "end")
		var expected, frames []string
		for i, data := range rapid.SliceOfN(rapid.StringMatching(`[a-z:][a-z: \n]{0,12}`), 1, 6).Draw(t, "data") {
			expected = append(expected, "="+data)
			frames = append(frames, strings.ReplaceAll(fmt.Sprintf("id: %d\ndata: %s\n\n", i+1,
				strings.ReplaceAll(data, "\n", "\ndata: ")), "\n", end))
		}
		stream := strings.Join(frames, "")
		actual, position := readEvents(strings.NewReader(stream[:rapid.IntRange(0, len(stream)).Draw(t, "cut")]), 100)
		var seen int
		_, _ = fmt.Sscan(position.lastID, &seen)
		rest, _ := readEvents(strings.NewReader(strings.Join(frames[seen:], "")), 100)
		if actual = append(actual, rest...); !slices.Equal(actual, expected) {
			t.Fatalf("actual %q, expected %q", actual, expected)
		}
	})
}

func FuzzEvents(f *testing.F) {
	for _, c := range eventCases {
		f.Add(c.stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		whole, position := readEvents(strings.NewReader(stream), 16)
		bytewise, bytewisePosition := readEvents(iotest.OneByteReader(strings.NewReader(stream)), 16)
		if !slices.Equal(whole, bytewise) || position != bytewisePosition {
			t.Fatalf("whole: %q at %v; byte by byte: %q at %v", whole, position, bytewise, bytewisePosition)
		}
		if !httpguts.ValidHeaderFieldValue(position.lastID) || position.retryDelay < 0 {
			t.Fatalf("cannot resume at %v", position)
		}
	})
}
