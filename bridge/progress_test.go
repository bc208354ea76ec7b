package bridge

import (
	"testing"

	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/wire"
)

func newProgress(token string) *wire.Message {
	return &wire.Message{Method: wire.Progress, Params: wire.NewObject(progressTokenKey, wire.Raw(token))}
}

func TestProgressStopsWhenItsRequestEnds(t *testing.T) {
	runInBubble(t, func(t *testing.T) {
		const call = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"_meta":{"progressToken":"é"}}}`
		server := &fakeServer{}
		agent := startBridge(t, server)
		progress := newProgress(`"\u00e9"`)
		for id, isCancelled := range []bool{true, false} {
			agent.sendLine(call, id)
			received := server.expectMessages(t, 1)[0]
			server.handleEvent(mcp.Notification{Message: progress})
			agent.expectOutput(wire.Progress)
			if isCancelled {
				agent.sendLine(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
				agent.expectOutput()
				received.caller.Handler.HandleNotification(&wire.Message{Method: wire.LogMessage})
			} else {
				received.respondWith(`{}`)
				agent.expectOutput(`"result"`)
			}
			server.handleEvent(mcp.Notification{Message: progress})
			received.caller.Handler.HandleNotification(progress)
			agent.expectOutput()
		}
	})
}

func TestProgressOfATaskContinuesAfterTheResponse(t *testing.T) {
	runInBubble(t, func(t *testing.T) {
		server := &fakeServer{}
		agent := startBridge(t, server)
		agent.sendLine(`{"jsonrpc":"2.0","id":1,"method":"tools/call",` +
			`"params":{"task":{},"_meta":{"progressToken":7}}}`)
		server.expectMessages(t, 1)[0].respondWith(`{"task":{"taskId":"t"}}`)
		agent.expectOutput("taskId")
		server.handleEvent(mcp.Notification{Message: newProgress("7")})
		agent.expectOutput(wire.Progress)
	})
}

func TestProgressHasTheTokenOfTheCurrentRound(t *testing.T) {
	runInBubble(t, func(t *testing.T) {
		server := &fakeServer{}
		agent := startBridge(t, server)
		capabilities := formatCapabilities(`{"elicitation":{}}`)
		agent.sendRequestWithMeta(1, wire.CallTool, `"name":"ask"`, capabilities+`,"progressToken":"first"`)
		handler := server.expectMessages(t, 1)[0].caller.Handler
		sendElicitation(t, handler)
		retry := formatRetry(agent.expectOutput(wire.InputRequired)[0])
		handler.HandleNotification(newProgress(`"first"`))
		agent.sendRequestWithMeta(2, wire.CallTool, retry, capabilities+`,"progressToken":"retry"`)
		agent.expectOutput()
		handler.HandleNotification(newProgress(`"first"`))
		agent.expectOutput(`"progressToken":"retry"`)

		sendElicitation(t, handler)
		agent.sendModernRequest(3, wire.CallTool, formatRetry(agent.expectOutput(wire.InputRequired)[0]))
		agent.expectOutput()
		handler.HandleNotification(newProgress(`"first"`))
		agent.expectOutput() // this round has no token
	})
}
