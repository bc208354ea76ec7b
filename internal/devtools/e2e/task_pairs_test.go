package e2e

import (
	"fmt"
	"testing"
	"time"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/mcp/wire"
)

// A taskAgent is an agent of either era, with or without support for tasks.
type taskAgent struct {
	*harness.Agent
	isModern, supportsTasks bool
	capabilities            harness.JSON // the bridge's
}

// startTaskAgent starts a bridge whose cache has the server's capabilities.
func startTaskAgent(home *harness.Home, era string, supportsTasks bool) *taskAgent {
	home.RunCommand("mcp-connect", "tools", "peer").AssertSuccess()
	a := &taskAgent{
		Agent: home.StartAgent(relayCommand...), isModern: era == wire.ModernVersion, supportsTasks: supportsTasks,
	}
	var response harness.JSON
	if a.isModern {
		response = a.callMethod("server/discover", `"unused":0`)
	} else {
		response = a.CallMethod("initialize", `{"protocolVersion":"2025-11-25","capabilities":`+a.formatCapabilities()+
			`,"clientInfo":{"name":"agent","version":"1"}}`)
	}
	a.capabilities = response.GetJSON("result.capabilities")
	return a
}

func (a *taskAgent) formatCapabilities() string {
	switch {
	case !a.supportsTasks:
		return `{"elicitation":{}}`
	case a.isModern:
		return `{"elicitation":{},"extensions":{"io.modelcontextprotocol/tasks":{}}}`
	}
	return `{"elicitation":{},"tasks":{}}`
}

// sendRequest sends a request whose params have members and the _meta of the agent's era.
func (a *taskAgent) sendRequest(method, members string) (id string) {
	meta := `"progressToken":"token"`
	if a.isModern {
		meta += fmt.Sprintf(`,%q:%q,%q:%s`, wire.MetaVersion, wire.ModernVersion,
			wire.MetaCapabilities, a.formatCapabilities())
	}
	return a.SendRequest(method, `{`+members+`,"_meta":{`+meta+`}}`)
}

func (a *taskAgent) callMethod(method, members string) harness.JSON {
	return a.WaitForResponse(a.sendRequest(method, members))
}

// createTask calls tool as a task, and returns the "taskId" member for later requests.
func (a *taskAgent) createTask(t *testing.T, tool string) string {
	t.Helper()
	if a.isModern {
		response := a.callMethod("tools/call", fmt.Sprintf(`"name":%q`, tool))
		requireFields(t, response, "result.resultType", "task", "result.ttlMs", "60000", "result.pollIntervalMs", "10")
		return `"taskId":` + string(response.GetJSON("result.taskId"))
	}
	response := a.callMethod("tools/call", fmt.Sprintf(`"name":%q,"task":{}`, tool))
	requireFields(t, response, "result.task.status", "working", "result.task.pollInterval", "10")
	return `"taskId":` + string(response.GetJSON("result.task.taskId"))
}

// pollUntilStatus returns the first response to tasks/get that has status.
func (a *taskAgent) pollUntilStatus(t *testing.T, taskMember, status string) harness.JSON {
	t.Helper()
	for deadline := time.Now().Add(harness.WaitTimeout); ; {
		response := a.callMethod("tasks/get", taskMember)
		if response.GetString("result.status") == status {
			return response
		}
		if response.GetJSON("error") != "" || time.Now().After(deadline) {
			t.Fatalf("the task did not reach status %s: %s", status, response)
		}
	}
}

func TestTaskToolsRunForAgentWithoutTasks(t *testing.T) {
	t.Parallel()
	runForEachEraPair(t, func(t *testing.T, agentEra, serverEra string) {
		server := startTaskServer(t, serverEra)
		agent := startTaskAgent(newRelayHome(t, server.entry), agentEra, false)
		taskSupport := "optional"
		if agent.isModern {
			taskSupport = ""
		}
		requireFields(t, agent.callMethod("tools/list", `"unused":0`),
			"result.tools.0.name", "succeed", "result.tools.0.execution.taskSupport", taskSupport)

		requireFields(t, agent.callMethod("tools/call", `"name":"succeed"`), resultTextPath, "done")
		for _, step := range []string{"1", "2"} {
			requireFields(t, agent.WaitForMessage(wire.Progress),
				"params.progressToken", "token", "params.progress", step, "params.message", "step "+step)
		}
		requireFields(t, agent.callMethod("tools/call", `"name":"fail"`), "result.isError", "true")
		requireFields(t, agent.callMethod("tools/call", `"name":"reject"`), "error.message", "quota exceeded")

		id := agent.sendRequest("tools/call", `"name":"ask"`)
		if agent.isModern {
			id = agent.sendRequest("tools/call", `"name":"ask","inputResponses":{"question":{"action":"accept"}},`+
				`"requestState":`+string(agent.WaitForResponse(id).GetJSON("result.requestState")))
		} else {
			agent.SendResponse(agent.WaitForMessage(wire.Elicit), `{"action":"accept"}`)
		}
		requireFields(t, agent.WaitForResponse(id), resultTextPath, "accept")

		id = agent.sendRequest("tools/call", `"name":"hang"`)
		for taskID := ""; taskID != "hang"; {
			taskID = receiveWithTimeout(t, server.polls, "tasks/get")
		}
		agent.SendNotification(wire.Cancelled, `{"requestId":`+id+`}`)
		server.waitForCancellation(t, "hang")
		server.assertRunCount(t, 5)
	})
}

func TestTasksReachAgentInItsOwnEra(t *testing.T) {
	t.Parallel()
	runForEachEraPair(t, func(t *testing.T, agentEra, serverEra string) {
		server := startTaskServer(t, serverEra)
		agent := startTaskAgent(newRelayHome(t, server.entry), agentEra, true)
		if agent.isModern {
			checkModernTasks(t, agent)
		} else {
			checkLegacyTasks(t, agent, server)
		}
		server.waitForCancellation(t, "hang")
		requireFields(t, agent.callMethod("tasks/get", `"taskId":"expire"`), "error.code", "-32602")
		server.assertRunCount(t, 6)
	})
}

func checkModernTasks(t *testing.T, agent *taskAgent) {
	requireFields(t, agent.capabilities, "tasks", "")
	assertContains(t, string(agent.capabilities.GetJSON("extensions")), wire.TasksExtension)
	requireFields(t, agent.callMethod("tools/call", `"name":"plain"`), resultTextPath, "immediate")
	requireFields(t, agent.pollUntilStatus(t, agent.createTask(t, "succeed"), "completed"),
		"result.resultType", "complete", "result.result.content.0.text", "done")
	requireFields(t, agent.pollUntilStatus(t, agent.createTask(t, "fail"), "completed"),
		"result.result.isError", "true")
	requireFields(t, agent.pollUntilStatus(t, agent.createTask(t, "reject"), "failed"), "result.error.code", "-32000")

	task := agent.createTask(t, "ask")
	response := agent.pollUntilStatus(t, task, "input_required")
	inputRequests, err := wire.ParseObject([]byte(response.GetJSON("result.inputRequests")))
	harness.AssertNoError(t, err)
	for key, inputRequest := range inputRequests.All() {
		requireFields(t, harness.JSON(inputRequest), "method", wire.Elicit, "params.message", "continue?")
		update := fmt.Sprintf(`%s,"inputResponses":{%q:{"action":"accept"}}`, task, key)
		requireFields(t, agent.callMethod("tasks/update", update), "result.resultType", "complete")
	}
	requireFields(t, agent.pollUntilStatus(t, task, "completed"), "result.result.content.0.text", "accept")

	requireFields(t, agent.callMethod("tasks/cancel", agent.createTask(t, "hang")),
		"result.resultType", "complete", "result.status", "")
}

func checkLegacyTasks(t *testing.T, agent *taskAgent, server *taskServer) {
	requireFields(t, agent.capabilities, "tasks.requests.tools.call", "{}", "tasks.list", "")
	tools := agent.callMethod("tools/list", `"unused":0`)
	if server.isModern {
		requireFields(t, tools, "result.tools.0.execution.taskSupport", "optional")
		task := agent.createTask(t, "plain") // the server returns the result instead of a task
		agent.pollUntilStatus(t, task, "completed")
		requireFields(t, agent.callMethod("tasks/result", task), resultTextPath, "immediate")
		requireFields(t, agent.callMethod("tasks/cancel", task), "error.code", "-32602")
	} else {
		requireFields(t, tools, "result.tools.0.execution.taskSupport", "required")
		requireFields(t, agent.CallTool("plain", `{}`), resultTextPath, "immediate")
	}
	requireFields(t, agent.callMethod("tasks/result", agent.createTask(t, "succeed")), resultTextPath, "done")
	requireFields(t, agent.pollUntilStatus(t, agent.createTask(t, "fail"), "failed"),
		"result.ttl", "60000", "result.result", "")
	requireFields(t, agent.callMethod("tasks/result", agent.createTask(t, "reject")), "error.code", "-32000")

	task := agent.createTask(t, "ask")
	agent.pollUntilStatus(t, task, "input_required")
	id := agent.sendRequest("tasks/result", task)
	elicitation := agent.WaitForMessage(wire.Elicit)
	assertContains(t, string(elicitation.GetJSON("params._meta")), `related-task":{"taskId":"ask"}`)
	agent.SendResponse(elicitation, `{"action":"accept"}`)
	requireFields(t, agent.WaitForResponse(id), resultTextPath, "accept")

	requireFields(t, agent.callMethod("tasks/cancel", agent.createTask(t, "hang")), "result.status", "cancelled")
}

func TestPolicyBlocksTaskCalls(t *testing.T) {
	t.Parallel()
	runForEachEraPair(t, func(t *testing.T, agentEra, serverEra string) {
		server := startTaskServer(t, serverEra)
		server.entry.ReadOnly = true
		agent := startTaskAgent(newRelayHome(t, server.entry), agentEra, true)
		assertContains(t, string(agent.callMethod("tools/call", `"name":"succeed","task":{}`)), "PERMISSION_DENIED")
		server.assertRunCount(t, 0)
	})
}

func TestTaskToolRunsAfterItsDefinitionChanges(t *testing.T) {
	t.Parallel()
	server := startTaskServer(t, wire.LatestLegacyVersion)
	server.hidesTaskSupport.Store(true)
	agent := startTaskAgent(newRelayHome(t, server.entry), wire.LatestLegacyVersion, false)
	requireFields(t, agent.CallTool("plain", `{}`), resultTextPath, "immediate")
	if listCount := server.listCount.Load(); listCount != 1 {
		t.Errorf("tools/list was sent %d times, expected only the request that filled the cache", listCount)
	}
	server.hidesTaskSupport.Store(false)
	requireFields(t, agent.CallTool("succeed", `{}`), resultTextPath, "done")
	server.assertRunCount(t, 2)
}
