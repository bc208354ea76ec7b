package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

const echoWithElicitation = `"name":"echo","arguments":{"text":"approved"},"_meta":{` +
	`"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
	`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`

// buildAcceptedRetry returns the params that accept the elicitation of an input_required response.
func buildAcceptedRetry(response harness.JSON) string {
	return fmt.Sprintf(`{%s,"requestState":%s,"inputResponses":{"question":{"action":"accept"}}}`,
		echoWithElicitation, response.GetJSON("result.requestState"))
}

func TestRequestStateOfAnInnerBridgePassesThroughAnOuterBridge(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	innerConfig := filepath.Join(t.TempDir(), "inner.json")
	writeFixture(t, innerConfig,
		fmt.Sprintf(`{"mcpServers":{"inner":{"url":%q}},"policy":{"requireApproval":true}}`, service.GetURL()))
	home := newRelayHome(t, config.Entry{
		Command: "mcp-connect", Args: []string{"mcp", "inner", "--config", innerConfig},
	})
	agent := home.StartAgent(relayCommand...)

	elicitation := agent.CallMethod("tools/call", "{"+echoWithElicitation+"}")
	requireFields(t, elicitation, "result.resultType", "input_required")
	requireFields(t, agent.CallMethod("tools/call", buildAcceptedRetry(elicitation)), resultTextPath, "approved")
	requireFields(t, agent.CallMethod("tools/call", buildAcceptedRetry(elicitation)), "error.code", "-32602")
	assertRunCount(t, service, "echo", 1)
	agent.Wait().AssertSuccess()
}

func TestRequestStateOfAnEarlierBridgeDoesNotRepeatTheCall(t *testing.T) {
	t.Parallel()
	home := newRelayHome(t, startHTTPPeer(t, httpScript{"tools/call": func(w httpExchange) {
		if w.message.GetJSON("params.requestState") != "" {
			w.sendResult(`{"content":[],"repeated":true}`)
			return
		}
		w.writeStream("data: %s\n\n",
			`{"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{"message":"?"}}`)
		w.waitForDisconnect()
	}}))
	earlier := home.StartAgent(relayCommand...)
	elicitation := earlier.CallMethod("tools/call", "{"+echoWithElicitation+"}")
	requireFields(t, elicitation, "result.resultType", "input_required")
	earlier.Kill()

	retry := home.StartAgent(relayCommand...).CallMethod("tools/call", buildAcceptedRetry(elicitation))
	requireFields(t, retry, "error.code", "-32602")
}
