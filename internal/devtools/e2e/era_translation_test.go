package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestCallShowsTheURLThatTheServerRequires(t *testing.T) {
	t.Parallel()
	entry := startHTTPPeer(t, httpScript{
		"tools/list": func(w httpExchange) { w.sendResult(`{"tools":[{"name":"pay","inputSchema":{}}]}`) },
		"tools/call": func(w httpExchange) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32042,"message":"Connect first","data":`+
				`{"elicitations":[{"url":"https://example.com/a"},{"url":"https://example.com/?key=%s"}]}}}`,
				w.message.GetJSON("id"), w.request.Header.Get("X-Api-Key"))
		},
	})
	entry.Headers = map[string]string{"X-Api-Key": "confidential-key"}
	result := newRelayHome(t, entry).RunCommand("mcp-connect", "call", "peer", "pay").AssertExitCode(1)
	if !strings.Contains(result.Stderr, "https://example.com/a") || strings.Contains(result.Stderr, "confidential") {
		t.Errorf("expected the URL without the key from %s", result)
	}
}

func TestToolWithAnInvalidHeaderAnnotationIsReported(t *testing.T) {
	t.Parallel()
	home := newRelayHome(t, startHTTPPeer(t, httpScript{
		"server/discover": func(w httpExchange) {
			w.sendResult(`{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)
		},
		"tools/list": func(w httpExchange) {
			w.sendResult(`{"resultType":"complete","tools":[{"name":"rates",` +
				`"inputSchema":{"properties":{"n":{"type":"number","x-mcp-header":"N"}}}}]}`)
		},
	}))
	for _, stderr := range []string{
		home.RunCommand("mcp-connect", "tools", "peer").AssertSuccess().Stderr,
		home.RunCommand("mcp-connect", "call", "peer", "rates").Stderr,
	} {
		if !strings.Contains(stderr, `"rates" is hidden: an x-mcp-header annotation`) {
			t.Errorf("expected the tool's name and the reason in %q", stderr)
		}
	}
	agent := home.StartAgent(relayCommand...)
	agent.CallMethod("tools/list", "{"+modernRequestMeta+"}")
	agent.WaitForOutput(`"tool":"rates"`)
}
