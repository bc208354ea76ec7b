package upstream

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config"
	"mcp-connect/internal/mcp/wire"
)

var reasonCases = []struct {
	status           int
	body, expected   string
	blamesCredential bool
}{
	{403, `{"id":null,"error":{"code":-1,"message":"quota exceeded"}}`, "quota exceeded", false},
	{403, "<html><title>Blocked &amp; logged</title><p>other", "Blocked & logged", false},
	{403, `{"detail":"invalid key hunter2-in-header"}`, "invalid key ...", true},
	{421, "Invalid \x1b[31mHost\nheader", "Invalid Host header", false},
	{401, `{"error":"invalid_token","error_description":"revoked"}`, "revoked", false},
	{429, `{"errors":[{"message":"rate limit"}]}`, "rate limit", false},
	{500, "data: {\"error\":{\"message\":\"disk full\"}}\n\n", "disk full", false},
	{200, "<html><title>Sign in</title>", "Sign in", false},
}

func TestErrorKeepsTheReasonOfAnHTTPResponse(t *testing.T) {
	t.Parallel()
	for _, test := range reasonCases {
		_, err := callTestTool(t, connectToToolHandler(t, func(e exchange) {
			e.sendBody(test.status, "text/plain", test.body)
		}))
		failure := apperror.FromError(err)
		if !strings.HasSuffix(failure.Message, ": "+test.expected) ||
			strings.Contains(failure.Action, "key") != test.blamesCredential {
			t.Errorf("HTTP %d %q: actual %+v, expected the reason %q", test.status, test.body, failure, test.expected)
		}
	}
}

func FuzzReason(f *testing.F) {
	for _, test := range reasonCases {
		f.Add(test.body)
	}
	e := &endpoint{session: &session{conn: new(Conn), sentTokens: []string{"hunter2-in-header"}}}
	f.Fuzz(func(t *testing.T, body string) {
		reason := e.sanitizeReason(extractReason(nil, unwrapEvent([]byte(body))))
		if strings.Contains(reason, "hunter2-in-header") || strings.ContainsAny(reason, "\x1b\r\n") {
			t.Fatalf("the reason %q is not safe to print", reason)
		}
	})
}

func TestErrorKeepsTheReasonOfAFailedHandshake(t *testing.T) {
	t.Parallel()
	for expected, handle := range map[string]func(exchange){
		"X-Workspace is required": func(e exchange) { e.sendError(200, -32602, "X-Workspace is required") },
		"2027-06-01": func(e exchange) {
			e.sendBody(400, "application/json",
				`{"id":null,"error":{"code":-32022,"message":"unsupported","data":{"supported":["2027-06-01"]}}}`)
		},
		"region is not enabled": func(e exchange) {
			if e.method == wire.Discover {
				e.sendError(200, -32000, "region is not enabled")
			} else {
				e.sendError(200, -32601, "unknown method")
			}
		},
	} {
		_, err := connectToHandler(t, config.Entry{}, handle).Connect(t.Context())
		if err == nil || strings.Count(err.Error(), expected) != 1 {
			t.Errorf("actual %v, expected %q once", err, expected)
		}
	}
}

func TestParseRetryAfter(t *testing.T) {
	t.Parallel()
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, expected := range map[string]time.Duration{
		"30": 30 * time.Second, "0.5": time.Second / 2, "99999999999999999999": maxRetryAfter,
		"-1": 0, "NaN": 0, "": 0, "Fri, 01 Jan 2027 00:01:00 GMT": time.Minute, "Thu, 01 Jan 2026 00:00:00 GMT": 0,
	} {
		if actual := parseRetryAfter(http.Header{"Retry-After": {value}}, now); actual != expected {
			t.Errorf("%q: actual %v, expected %v", value, actual, expected)
		}
	}
}

func TestRetryAfterIsRecordedUntilASuccess(t *testing.T) {
	t.Parallel()
	conn := connectToToolHandler(t, func(e exchange) {
		e.Header().Set("Retry-After", "600")
		e.sendError(http.StatusTooManyRequests, -32000, "rate limit")
	})
	response, err := callTestTool(t, conn)
	if err != nil {
		t.Fatal(err)
	}
	err = GetStatusError(&wire.Message{Method: wire.CallTool}, response)
	if GetRetryAfter(err) != 10*time.Minute || conn.GetRetryDelay() == 0 {
		t.Errorf("error %v has the delay %v, expected 10m", err, GetRetryAfter(err))
	}
	_, err = conn.Call(t.Context(), Request{Message: &wire.Message{Method: wire.Ping}})
	if err != nil || conn.GetRetryDelay() != 0 {
		t.Errorf("after a ping: error %v, delay %v; expected neither", err, conn.GetRetryDelay())
	}
}
