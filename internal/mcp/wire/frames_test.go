package wire

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// readFrames returns each frame, or "skipped" and the ID of an oversized one.
func readFrames(r io.Reader) (actual []string) {
	for frames := NewFrameReader(r, 32); ; {
		frame, err := frames.ReadFrame()
		if tooLarge, ok := errors.AsType[*TooLargeError](err); ok {
			frame = append([]byte("skipped"), tooLarge.ID...)
		} else if err != nil {
			return actual
		}
		actual = append(actual, string(frame))
	}
}

var frameCases = []struct {
	input    string
	expected []string
}{
	{"\uFEFF{}\r\n\n log \n", []string{"{}", "log"}},
	{"Content-Length: 2\r\n\r\n{}content-length:3\nContent-Type: a/b\n\n{\n}\n", []string{"{}", "{\n}"}},
	{"Content-Length: 9\n{}\n\n[]\n", []string{"{}", "[]"}},
	{"{\"jsonrpc\":1}\nContent-Length: 1\n\n{}\n", []string{`{"jsonrpc":1}`, "Content-Length: 1", "{}"}},
	{"Content-Length: 9\n\n{}", nil},
	{"Content-Length: 3015\n\n{\"a\":\"" + strings.Repeat("x", 3000) + "\",\"id\":7}{}", []string{"skipped7", "{}"}},
}

func TestFrameReaderReadsLinesAndHeaders(t *testing.T) {
	t.Parallel()
	for _, test := range frameCases {
		if actual := readFrames(strings.NewReader(test.input)); !slices.Equal(actual, test.expected) {
			t.Errorf("%.80q: actual %q, expected %q", test.input, actual, test.expected)
		}
	}
}

func FuzzFrames(f *testing.F) {
	for _, test := range frameCases {
		f.Add(test.input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		whole := readFrames(strings.NewReader(input))
		bytewise := readFrames(iotest.OneByteReader(strings.NewReader(input)))
		// The ID of an oversized line is found only in the bytes that were buffered.
		isEquivalent := func(a, b string) bool {
			return a == b || strings.HasPrefix(a, "skipped") && strings.HasPrefix(b, "skipped")
		}
		if !slices.EqualFunc(whole, bytewise, isEquivalent) {
			t.Fatalf("whole: %q; byte by byte: %q", whole, bytewise)
		}
	})
}
