package harness

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An Agent is a raw MCP client of a bridge over stdio, so that a test sees every byte. Params are JSON
// text, and responses are complete JSON-RPC messages. It fails the test if stdout contains anything but
// JSON lines. It is not safe for concurrent use: to overlap requests, call SendRequest for each and then
// WaitForResponse for each.
type Agent struct {
	*Process

	lastID     int
	readOffset int       // bytes of stdout already parsed
	pending    []message // messages that no method has returned yet
}

type message struct {
	id, method string
	raw        JSON
}

// StartAgent starts a bridge. It sends nothing yet.
func (h *Home) StartAgent(argv ...string) *Agent {
	h.t.Helper()
	return &Agent{Process: h.StartProcess(argv...)}
}

// Initialize performs the initialization of protocol version 2025-11-25 and returns the response.
func (a *Agent) Initialize() JSON {
	a.t.Helper()
	const params = `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"harness","version":"1"}}`
	response := a.CallMethod("initialize", params)
	a.SendNotification("notifications/initialized", `{}`)
	return response
}

// ListTools returns the tool names on the first page of tools/list.
func (a *Agent) ListTools() []string {
	a.t.Helper()
	return a.CallMethod("tools/list", `{}`).GetStrings("result.tools", "name")
}

// CallTool calls a tool and returns the response.
func (a *Agent) CallTool(tool, arguments string) JSON {
	a.t.Helper()
	return a.CallMethod("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

// CallMethod sends a request and returns the response.
func (a *Agent) CallMethod(method, params string) JSON {
	a.t.Helper()
	return a.WaitForResponse(a.SendRequest(method, params))
}

// SendRequest sends a request and returns its id, as JSON text.
func (a *Agent) SendRequest(method, params string) (id string) {
	a.lastID++
	id = strconv.Itoa(a.lastID)
	a.SendLine(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, id, method, params))
	return id
}

// SendNotification sends a notification.
func (a *Agent) SendNotification(method, params string) {
	a.SendLine(fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":%s}`, method, params))
}

// SendResponse sends result as the response to a request that WaitForMessage returned.
func (a *Agent) SendResponse(request JSON, result string) {
	a.SendLine(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, request.GetJSON("id"), result))
}

// SendLine sends line and a newline, without validation.
func (a *Agent) SendLine(line string) { a.WriteStdin(line + "\n") }

// WaitForResponse waits for the response whose id has the given JSON text.
func (a *Agent) WaitForResponse(id string) JSON {
	a.t.Helper()
	return a.waitForMatch("response "+id, func(candidate message) bool {
		return candidate.method == "" && candidate.id == id
	})
}

// WaitForMessage waits for the oldest notification or request with the given method that
// it has not returned before.
func (a *Agent) WaitForMessage(method string) JSON {
	a.t.Helper()
	return a.waitForMatch(method, func(candidate message) bool { return candidate.method == method })
}

// DrainMessages removes and returns all received messages with the given method, without waiting.
func (a *Agent) DrainMessages(method string) []JSON {
	a.t.Helper()
	a.readMessages()
	var drained []JSON
	a.pending = slices.DeleteFunc(a.pending, func(candidate message) bool {
		if candidate.method == method {
			drained = append(drained, candidate.raw)
		}
		return candidate.method == method
	})
	return drained
}

func (a *Agent) waitForMatch(description string, match func(message) bool) JSON {
	a.t.Helper()
	var i int
	a.waitUntil(description, func() bool {
		a.readMessages()
		i = slices.IndexFunc(a.pending, match)
		return i >= 0
	})
	found := a.pending[i].raw
	a.pending = slices.Delete(a.pending, i, i+1)
	return found
}

// readMessages parses the complete lines of stdout and appends them to a.pending.
func (a *Agent) readMessages() {
	a.t.Helper()
	for {
		line, _, complete := strings.Cut(a.GetStdout()[a.readOffset:], "\n")
		if !complete {
			return
		}
		a.readOffset += len(line) + 1
		var header struct {
			ID     json.RawMessage
			Method string
		}
		if err := JSON(line).Decode(&header); err != nil {
			a.t.Fatalf("%s wrote a line that is not a JSON-RPC message: %.1000q", a.commandLine, line)
		}
		a.pending = append(a.pending, message{id: string(header.ID), method: header.Method, raw: JSON(line)})
	}
}
