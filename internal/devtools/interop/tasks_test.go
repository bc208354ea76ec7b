//go:build interop

package interop

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mcp-connect/internal/devtools/harness"
)

const researchTool = "simulate-research-query"

func addEverythingServer(t *testing.T, transport string) *harness.Home {
	t.Helper()
	home := harness.New(t)
	server := startEverythingServer(t, home, transport)
	home.RunCommand(append([]string{"mcp-connect", "add", "everything"}, server...)...).AssertSuccess()
	return home
}

func assertResearchReport(t *testing.T, text, expected string) {
	t.Helper()
	if !strings.Contains(text, "Research Report") || !strings.Contains(text, expected) {
		t.Errorf("expected a research report that contains %q, got %s", expected, text)
	}
}

func TestEverythingTaskToolRunsFromShell(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"stdio", "streamableHttp"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			home := addEverythingServer(t, transport)
			result := home.RunCommand("mcp-connect", "call", "everything", researchTool, "topic=tides").AssertSuccess()
			assertResearchReport(t, result.Stdout, "tides")
		})
	}
}

func TestEverythingTaskToolElicitsFromModernAgent(t *testing.T) {
	t.Parallel()
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":` +
		`{"elicitation":{"form":{}},"extensions":{"io.modelcontextprotocol/tasks":{}}}}`
	agent := addEverythingServer(t, "stdio").StartAgent("mcp-connect", "mcp", "everything")
	response := agent.CallMethod("tools/call",
		fmt.Sprintf(`{"name":%q,"arguments":{"topic":"python","ambiguous":true},%s}`, researchTool, meta))
	assertEqual(t, "resultType", response.GetString("result.resultType"), "task")
	members := fmt.Sprintf(`"taskId":%s,%s`, response.GetJSON("result.taskId"), meta)
	for deadline := time.Now().Add(harness.WaitTimeout); time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond) // the poll interval
		response = agent.CallMethod("tasks/get", "{"+members+"}")
		var task struct {
			Result struct{ InputRequests map[string]any }
		}
		harness.AssertNoError(t, response.Decode(&task))
		for key := range task.Result.InputRequests {
			agent.CallMethod("tasks/update", fmt.Sprintf(
				`{"inputResponses":{%q:{"action":"accept","content":{"interpretation":"snake"}}},%s}`, key, members))
		}
		if status := response.GetString("result.status"); status != "working" && status != "input_required" {
			break
		}
	}
	assertResearchReport(t, string(response.GetJSON("result.result")), "snake")
}
