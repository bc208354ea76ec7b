package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/mcp/wire"
)

// A taskServer is a scripted server of one era. Its tool "plain" returns at once. Each other tool
// requires a task, whose ID is the tool's name:
//
//	succeed, fail, reject  end at the third poll with a result, an isError result or a JSON-RPC error
//	ask                    requires an elicitation, and returns its action
//	hang                   never ends
//	expire                 is unknown to tasks/get
type taskServer struct {
	isModern         bool
	entry            config.Entry
	runCount         atomic.Int32 // the calls that were not rejected
	listCount        atomic.Int32
	pollCounts       sync.Map // *atomic.Int32 by task ID
	failsNextPoll    atomic.Bool
	hidesTaskSupport atomic.Bool // tools/list omits "execution"
	polls            chan string // task IDs; dropped if the channel is full
	cancellations    chan string // task IDs
	answered         chan struct{}
	answer           string // valid once answered is closed
}

const taskElicitation = `"method":"elicitation/create","params":{"message":"continue?",` +
	`"requestedSchema":{"type":"object","properties":{}}%s}`

func startTaskServer(t *testing.T, era string) *taskServer {
	s := &taskServer{
		isModern: era == wire.ModernVersion,
		polls:    make(chan string, 1), cancellations: make(chan string, 8), answered: make(chan struct{}),
	}
	script := httpScript{
		"tools/list": s.listTools, "tools/call": s.callTool, "tasks/get": s.getTask, "tasks/cancel": s.cancelTask,
	}
	if s.isModern {
		addDiscoverHandler(script)
		script["server/discover"] = func(w httpExchange) {
			w.sendResult(`{"supportedVersions":["2026-07-28"],` +
				`"capabilities":{"tools":{},"extensions":{"io.modelcontextprotocol/tasks":{}}}}`)
		}
		script["tasks/update"] = func(w httpExchange) {
			s.recordAnswer(w.message.GetString("params.inputResponses.confirm.action"))
			w.sendResult(`{"resultType":"complete"}`)
		}
	} else {
		script["initialize"] = func(w httpExchange) {
			w.sendResult(`{"protocolVersion":"2025-11-25","serverInfo":{"name":"tasks","version":"1"},` +
				`"capabilities":{"tools":{},"tasks":{"cancel":{},"requests":{"tools":{"call":{}}}}}}`)
		}
		script["tasks/result"] = s.getLegacyResult
		script[http.MethodPost] = func(w httpExchange) { // the client's response
			s.recordAnswer(w.message.GetString("result.action"))
			w.WriteHeader(http.StatusAccepted)
		}
	}
	s.entry = startHTTPPeer(t, script)
	return s
}

func (s *taskServer) recordAnswer(action string) {
	s.answer = action
	close(s.answered)
}

func (s *taskServer) listTools(w httpExchange) {
	s.listCount.Add(1)
	execution, resultType := `,"execution":{"taskSupport":"required"}`, ""
	if s.isModern {
		execution, resultType = "", `,"resultType":"complete"`
	}
	if s.hidesTaskSupport.Load() {
		execution = ""
	}
	var tools string
	for _, name := range []string{"succeed", "fail", "reject", "ask", "hang", "expire"} {
		tools += fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"}%s},`, name, execution)
	}
	w.sendResult(`{"tools":[` + tools + `{"name":"plain","inputSchema":{"type":"object"}}]` + resultType + `}`)
}

func sendTaskError(w httpExchange, errorObject string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":%s}`, w.message.GetJSON("id"), errorObject)
}

// rejectWithoutExtension rejects a modern request that lacks the extension, and reports whether it did.
func (s *taskServer) rejectWithoutExtension(w httpExchange) bool {
	params, _ := wire.ParseObject([]byte(w.message.GetJSON("params")))
	if !s.isModern || wire.HasTasksExtension(params.GetObject("_meta").GetObject(wire.MetaCapabilities)) {
		return false
	}
	sendTaskError(w, `{"code":-32021,"message":"missing capability",`+
		`"data":{"requiredCapabilities":{"extensions":{"io.modelcontextprotocol/tasks":{}}}}}`)
	return true
}

func (s *taskServer) callTool(w httpExchange) {
	name := w.message.GetString("params.name")
	hasTaskParam := w.message.GetJSON("params.task") != ""
	if hasTaskParam != (!s.isModern && name != "plain") {
		sendTaskError(w, `{"code":-32601,"message":"the task parameter does not match taskSupport"}`)
		return
	}
	if name != "plain" && s.rejectWithoutExtension(w) {
		return
	}
	s.runCount.Add(1)
	switch {
	case name == "plain":
		w.sendResult(`{"content":[{"type":"text","text":"immediate"}]}`)
	case s.isModern:
		w.sendResult(s.formatTask(name, "working", `,"resultType":"task"`))
	default:
		w.sendResult(`{"task":` + s.formatTask(name, "working", "") + `}`)
	}
}

func (s *taskServer) formatTask(taskID, status, extraMembers string) string {
	durations := `"ttl":60000,"pollInterval":10`
	if s.isModern {
		durations = `"ttlMs":60000,"pollIntervalMs":10`
	}
	return fmt.Sprintf(`{"taskId":%q,"status":%q,"createdAt":"2026-01-01T00:00:00Z",`+
		`"lastUpdatedAt":"2026-01-01T00:00:00Z",%s%s}`, taskID, status, durations, extraMembers)
}

// formatOutcome returns the "result" or "error" member for a task that has ended.
func (s *taskServer) formatOutcome(taskID string) string {
	switch taskID {
	case "reject":
		return `"error":{"code":-32000,"message":"quota exceeded"}`
	case "fail":
		return `"result":{"content":[{"type":"text","text":"invalid input"}],"isError":true}`
	case "ask":
		return fmt.Sprintf(`"result":{"content":[{"type":"text","text":%q}]}`, s.answer)
	}
	return `"result":{"content":[{"type":"text","text":"done"}]}`
}

func (s *taskServer) isAnswered() bool {
	select {
	case <-s.answered:
		return true
	default:
		return false
	}
}

func (s *taskServer) getTask(w httpExchange) {
	if s.failsNextPoll.Swap(false) {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	if s.rejectWithoutExtension(w) {
		return
	}
	taskID := w.message.GetString("params.taskId")
	select {
	case s.polls <- taskID:
	default:
	}
	counter, _ := s.pollCounts.LoadOrStore(taskID, new(atomic.Int32))
	pollCount := counter.(*atomic.Int32).Add(1)
	status, extraMembers := "completed", ""
	switch {
	case taskID == "expire":
		sendTaskError(w, `{"code":-32602,"message":"the task has expired"}`)
		return
	case taskID == "hang":
		status = "working"
	case taskID == "ask" && !s.isAnswered():
		status = "input_required"
		if s.isModern {
			extraMembers = `,"inputRequests":{"confirm":{` + fmt.Sprintf(taskElicitation, "") + `}}`
		}
	case pollCount < 3:
		status, extraMembers = "working", fmt.Sprintf(`,"statusMessage":"step %d"`, pollCount)
	default:
		if taskID == "reject" || taskID == "fail" && !s.isModern {
			status = "failed"
		}
		if s.isModern {
			extraMembers = "," + s.formatOutcome(taskID)
		}
	}
	w.sendResult(s.formatTask(taskID, status, extraMembers))
}

func (s *taskServer) getLegacyResult(w httpExchange) {
	taskID := w.message.GetString("params.taskId")
	if taskID == "ask" && !s.isAnswered() {
		const meta = `,"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"ask"}}`
		elicitation := fmt.Sprintf(taskElicitation, meta)
		w.writeStream("data: {\"jsonrpc\":\"2.0\",\"id\":\"confirm\",%s}\n\n", elicitation)
		select {
		case <-s.answered:
		case <-w.request.Context().Done():
			return
		}
	}
	w.writeStream("data: {\"jsonrpc\":\"2.0\",\"id\":%s,%s}\n\n", w.message.GetJSON("id"), s.formatOutcome(taskID))
}

func (s *taskServer) cancelTask(w httpExchange) {
	if s.rejectWithoutExtension(w) {
		return
	}
	taskID := w.message.GetString("params.taskId")
	s.cancellations <- taskID
	if s.isModern {
		w.sendResult(`{"resultType":"complete"}`)
		return
	}
	w.sendResult(s.formatTask(taskID, "cancelled", ""))
}

func (s *taskServer) assertRunCount(t *testing.T, expected int32) {
	t.Helper()
	if actual := s.runCount.Load(); actual != expected {
		t.Errorf("the server ran %d calls, expected %d", actual, expected)
	}
}

func (s *taskServer) waitForCancellation(t *testing.T, expectedID string) {
	t.Helper()
	if taskID := receiveWithTimeout(t, s.cancellations, "tasks/cancel"); taskID != expectedID {
		t.Errorf("tasks/cancel has taskId %q, expected %q", taskID, expectedID)
	}
}
