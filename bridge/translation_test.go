package bridge

import (
	"strings"
	"testing"
	"time"

	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/wire"
)

func TestModernRequestWithoutRequiredMetaIsRejected(t *testing.T) {
	runInBubble(t, func(t *testing.T) {
		server := &fakeServer{}
		agent := startBridge(t, server)
		agent.sendRequestWithMeta(1, wire.CallTool, `"name":"a"`, `"x":1`)
		agent.sendRequestWithMeta(2, wire.Discover, `"x":1`, formatCapabilities("null"))
		agent.expectOutput("-32602", "-32602")
		agent.sendModernRequest(3, wire.Discover, `"x":1`)
		agent.callTool(4, "a")
		agent.expectOutput("supportedVersions", "has no valid "+wire.MetaVersion)
		server.expectMessages(t, 0)
	})
}

func TestModernResultNamesTheServer(t *testing.T) {
	runInBubble(t, func(t *testing.T) {
		server := &fakeServer{}
		agent := startBridge(t, server)
		agent.sendModernRequest(1, wire.ListTools, `"x":1`)
		agent.expectOutput(`serverInfo":{"name":"docs"`)
		server.handleEvent(mcp.Connected{Info: &mcp.Info{InitializeResult: parseObject(`{"serverInfo":{"name":"s"}}`)}})
		for result, expected := range map[string]string{
			`{"_meta":{"a":1}}`:         `"_meta":{"a":1,"` + wire.MetaServer + `":{"name":"s"}}`,
			`{"resultType":"complete"}`: `"result":{"resultType":"complete"}}`,
		} {
			agent.sendModernRequest(2, wire.CallTool, `"name":"a"`)
			server.expectMessages(t, 1)[0].respondWith(result)
			agent.expectOutput(expected)
		}
	})
}

func TestURLElicitationErrorIsTranslatedOnlyForAModernAgent(t *testing.T) {
	runInBubble(t, func(t *testing.T) {
		data := wire.Raw(`{"elicitations":[{"url":"https://example.com/a"}]}`)
		server := &fakeServer{}
		agent := startBridge(t, server)
		agent.callTool(1, "a")
		server.expectMessages(t, 1)[0].responses <- wire.NewErrorResponse(-32042, "Connect", data)
		agent.expectOutput(`"code":-32042,"message":"Connect"`)
		agent.sendModernRequest(2, wire.CallTool, `"name":"a"`)
		server.expectMessages(t, 1)[0].responses <- wire.NewErrorResponse(-32042, "Connect", data)
		agent.expectOutput(`"code":-32603,"message":"Connect (open https://example.com/a in a browser`)
	})
}

func TestUndeclaredInputRequestIsRejected(t *testing.T) {
	runInBubble(t, func(t *testing.T) {
		server := &fakeServer{}
		agent := startBridge(t, server)
		agent.sendRequestWithMeta(1, wire.CallTool, `"name":"a"`, formatCapabilities(`{}`))
		call := server.expectMessages(t, 1)[0]
		for _, handler := range []mcp.Handler{call.caller.Handler, server.getCaller().Handler} {
			response, err := handler.HandleRequest(t.Context(), &wire.Message{Method: wire.Elicit})
			if err != nil || response.Error == nil {
				t.Fatalf("the server received %v, %v; expected an error response", response, err)
			}
		}
		call.responses <- wire.NewErrorResponse(-32603, "no input", nil)
		agent.expectOutput(`-32021,"message":"no input","data":{"requiredCapabilities":{"elicitation":{"form":{}}}}`)
	})
}

func TestFindMissingCapability(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ declared, method, params, expected string }{
		{`{"elicitation":{}}`, wire.Elicit, `{}`, `{}`},
		{`{"elicitation":{}}`, wire.Elicit, `{"mode":"url"}`, `{"elicitation":{"url":{}}}`},
		{`{"elicitation":{"url":{}}}`, wire.Elicit, `{}`, `{"elicitation":{"form":{}}}`},
		{`{"sampling":{}}`, wire.CreateMessage, `{}`, `{}`},
		{`{"sampling":{}}`, wire.CreateMessage, `{"tools":[]}`, `{"sampling":{"tools":{}}}`},
		{`{"sampling":{}}`, wire.ListRoots, `{}`, `{"roots":{}}`},
	} {
		request := &wire.Message{Method: test.method, Params: parseObject(test.params)}
		actual := findMissingCapability(parseObject(test.declared), request).EncodeJSON()
		if string(actual) != test.expected {
			t.Errorf("%+v: actual %s", test, actual)
		}
	}
}

func TestServerRequestWaitsForInitialized(t *testing.T) {
	runInBubble(t, func(t *testing.T) {
		server := &fakeServer{}
		agent := startBridge(t, server)
		agent.sendLine(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`)
		sendElicitation(t, server.getCaller().Handler)
		agent.expectOutput("protocolVersion")
		agent.sendLine(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		agent.expectOutput(wire.Elicit)
	})
}

func TestListenAcknowledgesOnlyWhatIsServed(t *testing.T) {
	runInBubble(t, func(t *testing.T) {
		const filter = `"notifications":{"toolsListChanged":true,"promptsListChanged":true,"a":[1,2],"b":true}`
		const listsOnly = `"notifications":{"toolsListChanged":true}`
		server := &fakeServer{info: &mcp.Info{}}
		agent := startBridge(t, server)
		agent.sendModernRequest(1, wire.Listen, filter)
		server.expectMessages(t, 1)[0].respondWith(`{}`)
		agent.expectOutput(listsOnly)

		agent.sendModernRequest(2, wire.Listen, filter)
		server.expectMessages(t, 1)
		time.Sleep(acknowledgementTimeout)
		agent.expectOutput(listsOnly)

		agent.sendModernRequest(3, wire.Listen, filter)
		handler := server.expectMessages(t, 1)[0].caller.Handler
		granted := parseObject(`{"notifications":{"a":[1]}}`)
		handler.HandleNotification(&wire.Message{Method: wire.Acknowledged, Params: granted})
		handler.HandleNotification(&wire.Message{Method: "notifications/a"})
		agent.expectOutput(`"notifications":{"toolsListChanged":true,"a":[1]}`, "notifications/a")
	})
}

func TestNullCursorIsNotForwarded(t *testing.T) {
	runInBubble(t, func(t *testing.T) {
		server := &fakeServer{}
		agent := startBridge(t, server)
		agent.sendLine(`{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"cursor":null,"x":1}}`)
		agent.expectOutput(`"tools":[]`)
		if actual := string(server.listParams.EncodeJSON()); actual != `{"x":1}` {
			t.Errorf("the server received the params %s", actual)
		}
	})
}

func TestLegacyAgentReceivesOnlyObjectsFromAModernServer(t *testing.T) {
	const tools = `{"name":"a","outputSchema":{"type":"array"}},{"name":"b","inputSchema":{"properties":{"x":true}}}`
	for version, expected := range map[string][]string{
		wire.LatestLegacyVersion: {tools, `{"structuredContent":[1]}`},
		wire.ModernVersion: {
			`{"name":"a"},{"name":"b","inputSchema":{"properties":{"x":{}}}}`,
			`{"structuredContent":{"result":[1]},"content":[{"type":"text","text":"[1]"}]}`,
		},
	} {
		t.Run(version, func(t *testing.T) {
			runInBubble(t, func(t *testing.T) {
				server := &fakeServer{info: &mcp.Info{Version: version}}
				server.tools, _ = wire.ParseArray(wire.Raw("[" + tools + "]"))
				agent := startBridge(t, server)
				agent.sendLine(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
				agent.expectOutput(expected[0])
				agent.callTool(2, "a")
				server.expectMessages(t, 1)[0].respondWith(`{"structuredContent":[1]}`)
				agent.expectOutput(expected[1])
			})
		})
	}
}

func TestBuiltinToolIsFoundByEitherName(t *testing.T) {
	t.Parallel()
	b := &bridge{name: strings.Repeat("s", 40), server: &fakeServer{}}
	for name, expected := range map[string]bool{
		"connection_status": true, b.name + "_connection_status": true, "s_connection_status": false,
	} {
		call := &wire.Message{Method: wire.CallTool, Params: wire.NewObject("name", wire.EncodeString(name))}
		if isFound := b.findBuiltinTool(call) != nil; isFound != expected {
			t.Errorf("%s: isFound = %t", name, isFound)
		}
	}
}
