package wire

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

// A shortReader returns at most size bytes from each Read.
type shortReader struct {
	io.Reader
	size int
}

func (d shortReader) Read(p []byte) (int, error) { return d.Reader.Read(p[:min(len(p), d.size)]) }

// assertLines compares the lines of a LineReader with those of strings.Lines.
func assertLines(t rapid.TB, text string, limit, readSize int) {
	const skipped = "\n" // no line can have this value
	var expected []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"); len(line) > limit {
			line = skipped
		}
		expected = append(expected, line)
	}
	var actual [][]byte // compared after the last read, because a line must stay valid
	lines := NewLineReader(iotest.DataErrReader(shortReader{strings.NewReader(text), readSize}), limit)
	for line, err := lines.ReadLine(); !errors.Is(err, io.EOF); line, err = lines.ReadLine() {
		if err != nil {
			line = []byte(skipped)
		}
		actual = append(actual, line)
	}
	if !slices.EqualFunc(actual, expected, func(g []byte, w string) bool { return string(g) == w }) ||
		!lines.IsDrained() {
		t.Fatalf("actual %q, expected %q", actual, expected)
	}
}

func TestLineReaderIsIndependentOfReadSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.OneOf(rapid.IntRange(1, 3*minBufferSize), rapid.IntRange(maxBufferSize, 3*chunkSize)).Draw(t,
			"limit")
		var text strings.Builder
		sizes := rapid.SampledFrom([]int{0, 1, limit - 1, limit, limit + 1, limit + 2, 4 * limit})
		for i, size := range rapid.SliceOfN(sizes, 0, 8).Draw(t, "sizes") {
			text.WriteString(strings.Repeat(string(rune('a'+i)), size))
			text.WriteString(rapid.SampledFrom([]string{"\n", "\r\n", ""}).Draw(t, "end"))
		}
		assertLines(t, text.String(), limit, rapid.IntRange(1+limit/100, limit+2*minBufferSize).Draw(t, "read size"))
	})
}

func FuzzLines(f *testing.F) {
	f.Add("a\r\n\n{\"id\":1,\"result\":\"long\"}\nb", uint16(4), uint8(2))
	f.Add(strings.Repeat("x", 3*minBufferSize)+"\r\nb\n", uint16(minBufferSize), uint8(200))
	f.Fuzz(func(t *testing.T, text string, limit uint16, readSize uint8) {
		assertLines(t, text, int(limit), int(readSize)+1)
	})
}

func TestLineReaderReportsIDOfOversizedMessage(t *testing.T) {
	for message, expected := range map[string]TooLargeError{
		`{"id":1,"result":{"a":"*","id":2}}`:              {ID: Raw("1")},
		`data: {"result":{"id":2,"a":"*"},"id":"x,y"}`:    {ID: Raw(`"x,y"`)},
		`{"method":"m","params":["*",{"id":2}],"id":3}`:   {ID: Raw("3"), IsRequest: true},
		`{"method":"m","params":{"a":"*","b":1,"id":2}}`:  {IsRequest: true},
		`{"result":{"a":"*,\"id\":2}","method":"inner"}}`: {},
		`*`: {},
	} {
		_, err := NewLineReader(strings.NewReader(strings.Replace(message, "*", strings.Repeat("x", 1<<16), 1)),
			1<<12).ReadLine()
		actual, ok := errors.AsType[*TooLargeError](err)
		if !ok || string(actual.ID) != string(expected.ID) || actual.IsRequest != expected.IsRequest {
			t.Errorf("%s: unexpected error %#v", message, err)
		}
	}
}

func TestLineReaderDropsTruncatedLine(t *testing.T) {
	lines := NewLineReader(io.MultiReader(strings.NewReader("whole\npart"), iotest.ErrReader(io.ErrUnexpectedEOF)), 100)
	first, _ := lines.ReadLine()
	if second, err := lines.ReadLine(); string(first) != "whole" || second != nil ||
		!errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("lines %q and %q, error %v; expected one line and io.ErrUnexpectedEOF", first, second, err)
	}
}
