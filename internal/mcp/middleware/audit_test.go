package middleware

import (
	"strings"
	"testing"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/wire"
)

func TestAuditNameContainsNoValue(t *testing.T) {
	for uri, expected := range map[string]string{
		"https://user:pass@host/a@b?key=1#x":        "https://host/a@b",
		"file:///notes.txt":                         "file:///notes.txt",
		"https://host/s/k9Xq2LmZ7vB4nR8tW1yP5cD3/a": "https://host/s/.../a",
		"data:text/plain,private":                   "data:",
		"data:text/plain,see https://a/b":           "data:",
		"x://" + strings.Repeat("榴", 100):           "x://" + strings.Repeat("榴", 84) + "…",
	} {
		if actual := getAuditName(wire.NewResourceRequest(wire.ReadResource, uri)); actual != expected {
			t.Errorf("getAuditName(%q) = %q, expected %q", uri, actual, expected)
		}
	}
}

func TestAuditOutcomes(t *testing.T) {
	call := newRequest(wire.CallTool, `{"name":"echo","arguments":{"text":"private","n":{"inner":1}}}`)
	inputRequired := wire.NewObject("resultType", wire.EncodeString(wire.InputRequired))
	lost := apperror.New(apperror.RemoteUnavailable, apperror.StageCall, "lost")
	for expected, c := range map[string]struct {
		response *wire.Message
		err      error
	}{
		"ok ":                         {response: wire.NewResultResponse(nil)},
		"error TOOL_EXECUTION_FAILED": {response: wire.NewResultResponse(wire.NewObject("isError", wire.Raw("true")))},
		"error -32602":                {response: wire.NewErrorResponse(-32602, "private", nil)},
		"input_required ":             {response: wire.NewResultResponse(inputRequired)},
		"failed REMOTE_UNAVAILABLE":   {err: lost},
		"unknown REMOTE_UNAVAILABLE":  {err: lost.WithUnknownOutcome()},
	} {
		e := describeRequest("tool_call", call).withOutcome(c.response, c.err, 0)
		if e.Outcome+" "+e.Code != expected || e.Name != "echo" || strings.Join(e.Arguments, " ") != "text n" {
			t.Errorf("actual %+v, expected %s", e, expected)
		}
	}
}
