package e2e

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"mcp-connect/internal/mcp/wire"
)

// newResultTypeHandler returns a server whose initialize result has a resultType. Its tool returns the
// protocol version of the request.
func newResultTypeHandler(supportsDiscover bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request, _ := wire.ParseObject(body)
		if request.Get("id") == nil {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		const result = `"result":{"resultType":"complete",%s}`
		outcome := `"error":{"code":-32601,"message":"method not found"}`
		switch method := request.GetString("method"); {
		case method == wire.Initialize:
			outcome = fmt.Sprintf(result, `"protocolVersion":"2025-11-25","capabilities":{"tools":{}}`)
		case method == wire.Discover && supportsDiscover:
			outcome = fmt.Sprintf(result, `"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}`)
		case method == "tools/list":
			outcome = fmt.Sprintf(result, `"tools":[]`)
		case method == "tools/call":
			version := r.Header.Get("Mcp-Protocol-Version")
			outcome = fmt.Sprintf(result, `"content":[],"structuredContent":{"version":"`+version+`"}`)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.Get("id"), outcome)
	}
}

func TestResultTypeInInitializeSelectsModernEraIfSupported(t *testing.T) {
	t.Parallel()
	for supportsDiscover, expectedVersion := range map[bool]string{
		true: wire.ModernVersion, false: wire.LatestLegacyVersion,
	} {
		agent := newRelayHome(t, startHTTPPeer(t, newResultTypeHandler(supportsDiscover))).StartAgent(relayCommand...)
		agent.Initialize()
		response := agent.CallMethod("tools/call", `{"name":"version"}`)
		requireFields(t, response, "result.structuredContent.version", expectedVersion)
		agent.Wait().AssertSuccess()
	}
}
