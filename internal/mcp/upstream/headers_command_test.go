package upstream

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"mcp-connect/internal/config"
)

func TestHeadersCommandTimesOut(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the script needs a POSIX shell")
	}
	s := &session{conn: New(Options{})}
	s.entry.HeadersCommand.Script = "while :; do sleep 1; done"
	_, err := s.runHeadersCommand(t.Context(), 10*time.Millisecond)
	if err == nil || !strings.Contains(err.Error(), "did not exit within 10ms") {
		t.Errorf("actual %v, expected a timeout", err)
	}
}

func TestInvalidHeadersOutputIsNotQuoted(t *testing.T) {
	t.Parallel()
	for _, output := range []string{
		"", "s3cret", "null", `["s3cret"]`, `{"A":null}`, `{"A":{"B":"s3cret"}}`, `{"A":"s3cret\r\nB: 1"}`,
		`{"A: s3cret":""}`, `{"A":"s3cret","a":"s3cret"}`,
	} {
		_, err := parseHeadersOutput([]byte(output))
		if err == nil || strings.Contains(err.Error(), "s3cret") || !strings.Contains(err.Error(), "headersCommand") {
			t.Errorf("%s: actual %v, expected an error that names only the key", output, err)
		}
	}
}

func FuzzParseHeadersOutput(f *testing.F) {
	f.Add([]byte("\uFEFF{\"Authorization\": \"Bearer a\"}\r\n"))
	f.Fuzz(func(t *testing.T, output []byte) {
		if headers, err := parseHeadersOutput(output); err == nil && config.ValidateHeaders(headers) != nil {
			t.Errorf("%q gives an invalid header", output)
		}
	})
}
