package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/mcp/wire"
)

// newMirrorCallers returns, for each response transport, a function that calls a tool
// whose result is its arguments.
func newMirrorCallers(t *testing.T) map[string]func(arguments string) harness.JSON {
	local, server := startScriptedStdio(t)
	plain := startRelayAgent(t, startHTTPPeer(t, httpScript{"tools/call": func(w httpExchange) {
		w.sendResult(string(w.message.GetJSON("params.arguments")))
	}}))
	streamed := startRelayAgent(t, startHTTPPeer(t, httpScript{"tools/call": func(w httpExchange) {
		w.writeStream("data: %s\r\n\r\n",
			formatResultResponse(w.message, string(w.message.GetJSON("params.arguments"))))
	}}))
	return map[string]func(string) harness.JSON{
		"json":   func(arguments string) harness.JSON { return plain.CallTool("mirror", arguments) },
		"stream": func(arguments string) harness.JSON { return streamed.CallTool("mirror", arguments) },
		"stdio": func(arguments string) harness.JSON {
			id := local.SendRequest("tools/call", `{"name":"mirror","arguments":`+arguments+`}`)
			call := server.readNextAfterHandshake()
			server.sendResult(call, string(call.GetJSON("params.arguments")))
			return local.WaitForResponse(id)
		},
	}
}

// generateEdgeCaseJSON returns a random object of values that decoding and re-encoding would alter.
func generateEdgeCaseJSON(r *rand.Rand, depth int) string {
	texts := []string{
		`""`, `"z"`, `"a"`, `"id"`, `"_meta"`, `"\u0061"`, `"<&>"`, `"\/"`, `"\ud800"`, `"\ud83d\ude00"`, `"\n\u0000"`,
		"\"世\u2028\"", "\"\uFFFD\"",
	}
	scalars := append([]string{
		"9007199254740993", "-0", "1.0", "1E+400", "0.10000000000000000001", "null", "true", "[]", "[ 1 , {} ]",
	}, texts...)
	members := make([]string, r.IntN(6))
	for i := range members {
		value := scalars[r.IntN(len(scalars))]
		if depth > 0 && r.IntN(2) == 0 {
			value = fmt.Sprintf([]string{"%s", "[%s,2.50]"}[r.IntN(2)], generateEdgeCaseJSON(r, depth-1))
		}
		members[i] = texts[r.IntN(len(texts))] + ":" + value
	}
	return "{" + strings.Join(members, ",") + "}"
}

// The last value is 5 MB long.
func TestRelayLeavesAnyJSONUnchanged(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	var values []string
	for range 100 {
		members := strings.TrimSuffix(generateEdgeCaseJSON(r, 3)[1:], "}")
		values = append(values, strings.TrimSuffix(`{"content":[],`+members, ",")+"}")
	}
	values = append(values, `{"content":[],"big":"`+strings.Repeat("0123456789", 500_000)+`"}`)
	for transport, mirror := range newMirrorCallers(t) {
		for _, value := range values {
			if actual := mirror(value); !strings.HasSuffix(string(actual), `"result":`+value+"}") {
				t.Fatalf("%s: sent %.500s, got %.500s", transport, value, actual)
			}
		}
	}
}

func TestRelayToleratesInvalidLines(t *testing.T) {
	t.Parallel()
	agent, server := startScriptedStdio(t)
	agent.SendLine("not JSON")
	requireFields(t, agent.WaitForResponse("null"), "error.code", "-32700")

	agent.WriteStdin("\r\n\uFEFF" + `{"jsonrpc":"2.0","id":9007199254740993,"method":"a/b","extra":1.0}` + "\r\n")
	call := server.readNextAfterHandshake()
	requireFields(t, call, "method", "a/b", "extra", "1.0")
	server.sendLine("Listening on stdio...\r\n{\"level\":\"info\"}\r\n\r\n" + formatResultResponse(call, `{"ok":1}`) +
		"\r")
	requireFields(t, agent.WaitForResponse("9007199254740993"), "result.ok", "1")
	if result := agent.Wait().AssertSuccess(); !strings.Contains(result.Stderr, "PROTOCOL_ERROR") {
		t.Errorf("the invalid lines were not reported: %s", result)
	}
}

func TestRelayRespondsToABatchWithABatch(t *testing.T) {
	t.Parallel()
	peer := newStdioPeer(t)
	bridge := newRelayHome(t, peer.entry).StartProcess(relayCommand...)
	bridge.WriteStdin(`[{"jsonrpc":"2.0","id":"a","method":"x/one"},{"jsonrpc":"2.0","method":"x/note"},` +
		`{"jsonrpc":"2.0","id":"b","method":"x/two"},{"jsonrpc":"2.0","id":"c","method":"ping"}]` + "\n")
	server := peer.acceptProcess()
	one := server.readNextAfterHandshake()
	notification := server.readNextAfterHandshake()
	two := server.readNextAfterHandshake()
	requireFields(t, notification, "method", "x/note")
	server.sendLine("[" + formatResultResponse(two, `{"n":2}`) + "," + formatResultResponse(one, `{"n":1}`) + "]")

	var responses []json.RawMessage
	harness.AssertNoError(t, bridge.Wait().AssertSuccess().ParseStdout().Decode(&responses))
	var actual []string
	for _, response := range responses {
		actual = append(actual, harness.JSON(response).GetString("id")+harness.JSON(response).GetString("result.n"))
	}
	slices.Sort(actual)
	if !slices.Equal(actual, []string{"a1", "b2", "c"}) {
		t.Errorf("got %s", responses)
	}
}

// writeOversized writes message with its one * replaced by wire.MaxMessageSize bytes.
func writeOversized(write func(string), message string) {
	prefix, suffix, _ := strings.Cut(message, "*")
	chunk := strings.Repeat("x", 1<<20)
	write(prefix)
	for range wire.MaxMessageSize / len(chunk) {
		write(chunk)
	}
	write(suffix)
}

func TestRelayFailsOnlyTheOversizedMessage(t *testing.T) {
	t.Parallel()
	t.Run("stdio", func(t *testing.T) {
		agent, server := startScriptedStdio(t)
		unrelatedCall := agent.SendRequest("x/wait", `{}`)
		waiting := server.readNextAfterHandshake()

		writeOversized(agent.WriteStdin, `{"method":"x/big","params":{"id":1,"a":"*"},"jsonrpc":"2.0","id":"big"}`+"\n")
		requireFields(t, agent.WaitForResponse(`"big"`), "error.data.code", "LIMIT_EXCEEDED")

		id := agent.SendRequest("x/fetch", `{}`)
		writeOversized(func(s string) { _, _ = io.WriteString(server, s) },
			formatResultResponse(server.readNextAfterHandshake(), `{"a":"*"}`)+"\n")
		requireFields(t, agent.WaitForResponse(id), "error.data.code", "LIMIT_EXCEEDED")

		server.sendResult(waiting, `{"ok":1}`)
		requireFields(t, agent.WaitForResponse(unrelatedCall), "result.ok", "1")
	})
	t.Run("http", func(t *testing.T) {
		agent := startRelayAgent(t, startHTTPPeer(t, httpScript{
			"x/declared": func(w httpExchange) {
				w.Header().Set("Content-Length", strconv.Itoa(wire.MaxMessageSize+1))
			},
			"x/streamed": func(w httpExchange) {
				writeOversized(func(s string) { w.writeStream("%s", s) },
					"data: "+formatResultResponse(w.message, `{"a":"*"}`)+"\n\n")
			},
		}))
		requireFields(t, agent.CallMethod("x/declared", `{}`), "error.data.code", "LIMIT_EXCEEDED")
		requireFields(t, agent.CallMethod("x/streamed", `{}`), "error.data.code", "LIMIT_EXCEEDED")
		requireFields(t, agent.CallTool("any", `{}`), "result.served", "true")
	})
}
