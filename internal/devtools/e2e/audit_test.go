package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/mcp/wire"
)

func (f *policyFixture) readAuditRecords() (records []harness.JSON) {
	for line := range strings.Lines(f.RunCommand("mcp-connect", "journal", "dump", "--server", "peer").
		AssertSuccess().Stdout) {
		records = append(records, harness.JSON(line))
	}
	return records
}

func TestAuditRecordsEveryRequestWithoutValues(t *testing.T) {
	t.Parallel()
	fixture := newPolicyFixture(t, blockingPolicy)
	agent := fixture.startAgent()
	agent.CallTool("read", `{"text":"VALUE","more":{"VALUE":1}}`)
	agent.CallTool("delete_all", `{"text":"VALUE"}`)
	agent.CallTool("read", `{"path":"VALUE/.env"}`)
	agent.CallMethod(wire.ReadResource, `{"uri":"x://VALUE@host/a?VALUE#VALUE"}`)
	agent.CallMethod(wire.GetPrompt, `{"name":"review","arguments":{"who":"VALUE"}}`)
	agent.SendNotification(wire.CallTool, `{"name":"read","arguments":{"text":"VALUE"}}`)
	agent.Wait().AssertSuccess()
	fixture.RunCommand("mcp-connect", "call", "peer", "read", "text=VALUE").AssertSuccess()

	var actual []string
	for _, record := range fixture.readAuditRecords() {
		summary := fmt.Sprintln(record.GetString("interface"), record.GetString("action"), record.GetString("name"),
			record.GetString("arguments"), record.GetString("outcome"))
		actual = append(actual, strings.Join(strings.Fields(summary), " "))
		lacksTiming := record.GetString("time") == "" || record.GetString("duration_ms") == ""
		lacksSize := record.GetString("request_bytes") == "" || record.GetString("result_bytes") == ""
		if lacksTiming || record.GetString("action") == "tool_call" && lacksSize {
			t.Errorf("%s lacks a time, a duration or a size", record)
		}
	}
	assertSequence(t, "records", actual,
		`bridge connect ok`, `bridge tool_call read ["text","more"] ok`, `bridge policy delete_all ["text"] blocked`,
		`bridge policy read ["path"] denied`,
		`bridge resource_read x://host/a ok`, `bridge prompt review ["who"] ok`, `bridge policy read ["text"] dropped`,
		`cli connect ok`, `cli tool_call read ["text"] ok`)
	for path, content := range readFileTree(t, fixture.GetStatePath()) {
		if strings.Contains(content, "VALUE") || strings.Contains(content, "granted") {
			t.Errorf("%s contains an argument value or a result", path)
		}
	}
}

func TestConcurrentBridgesAuditEveryCall(t *testing.T) {
	t.Parallel()
	const bridges, calls, concurrency = 8, 1000, 10
	fixture := newPolicyFixture(t, `{}`)
	var running sync.WaitGroup
	var agents []*harness.Agent
	for range bridges {
		agent := fixture.startAgent()
		agents = append(agents, agent)
		running.Go(func() {
			for range calls / concurrency {
				var last string
				for range concurrency {
					last = agent.SendRequest(wire.CallTool, `{"name":"read"}`)
				}
				agent.WaitForOutput(`"id":` + last + ",")
			}
		})
	}
	running.Wait()
	for _, agent := range agents {
		agent.Wait().AssertSuccess()
	}
	callCountByPID := map[int]int{}
	for _, line := range fixture.readAuditRecords() {
		var record struct {
			PID             int
			Action, Outcome string
		}
		harness.AssertNoError(t, line.Decode(&record))
		if record.Action == "tool_call" && record.Outcome == "ok" {
			callCountByPID[record.PID]++
		}
	}
	counts := slices.Collect(maps.Values(callCountByPID))
	if !slices.Equal(counts, slices.Repeat([]int{calls}, bridges)) {
		t.Errorf("call records per bridge: got %v, expected %d for each of %d", counts, calls, bridges)
	}
}
