package e2e

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"slices"
	"testing"
	"time"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

const toolListChanged = "notifications/tools/list_changed"

func listLoginTools(server string) []string {
	return []string{server + "_login", server + "_login_poll", server + "_connection_status"}
}

func listAllTools(server string) []string {
	return slices.Concat(mockserver.ListToolNames(), listLoginTools(server))
}

func getConnectionStatus(agent *harness.Agent) harness.JSON {
	return agent.CallTool("shiliu_connection_status", `{}`).GetJSON("result.structuredContent")
}

func assertAddSucceeds(t *testing.T, agent *harness.Agent) {
	t.Helper()
	assertFields(t, agent.CallTool("add", `{"a":2,"b":3}`), "result.content.0.text=5")
}

func assertBlocked(t *testing.T, agent *harness.Agent, status, code string) {
	t.Helper()
	result := agent.CallTool("add", `{"a":2,"b":3}`).GetJSON("result")
	assertFields(t, result, "isError=true", "structuredContent.status="+status,
		"content.0.text="+result.GetString("structuredContent"))
	assertErrorReport(t, result.GetJSON("structuredContent"), code)
}

// pollLoginTool polls until login is no longer pending, and returns that result.
func pollLoginTool(t *testing.T, agent *harness.Agent, login harness.JSON) (result harness.JSON) {
	t.Helper()
	harness.WaitUntil(t, "the login to end", func() bool {
		result = agent.CallTool("shiliu_login_poll", fmt.Sprintf(`{"session":%s}`, login.GetJSON("login_session_id"))).
			GetJSON("result")
		return result.GetString("structuredContent.status") != "authorization_pending"
	})
	return result
}

func TestLoginThroughBuiltInTools(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	agent := fixture.StartAgent(harness.BuildShiliuCommand(fixture.service, "mcp")...)
	assertFields(t, agent.Initialize(), "result.capabilities.tools.listChanged=true")
	assertSequence(t, "tools", agent.ListTools(), listLoginTools("shiliu")...)

	result := agent.CallTool("shiliu_login", `{}`).GetJSON("result")
	login := result.GetJSON("structuredContent")
	assertFields(t, result, "content.0.text="+string(login), "content.1.mimeType=image/png",
		`content.1.annotations.audience=["user"]`)
	assertFields(t, login, "status=authorization_pending", "poll_command=")
	var image []byte
	harness.AssertNoError(t, result.GetJSON("content.1.data").Decode(&image))
	if _, err := png.Decode(bytes.NewReader(image)); err != nil {
		t.Errorf("the image is not a PNG: %v", err)
	}
	assertFields(t, fixture.beginLogin(), "reused_session=true", "user_code="+login.GetString("user_code"))

	fixture.approveLogin(login)
	done := pollLoginTool(t, agent, login).GetJSON("structuredContent")
	assertFields(t, done, "status=success", "tool_count=5")
	assertContains(t, done.GetString("next_action_hint"), "reconnect")
	assertAddSucceeds(t, agent) // must work without another tools/list
	agent.WaitForMessage(toolListChanged)
	assertSequence(t, "tools", agent.ListTools(), listAllTools("shiliu")...)
	assertFields(t, getConnectionStatus(agent), "status=ready", "code=CONNECTION_READY", "remote_connected=true",
		"business_tool_count=5")
	agent.Wait().AssertSuccess()
	if extra := agent.DrainMessages(toolListChanged); len(extra) > 0 {
		t.Errorf("list_changed was sent %d times, expected 1", 1+len(extra))
	}
}

func TestLoginToolsReportFailures(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	agent := fixture.startBridge()
	for _, call := range [][2]string{
		{"shiliu_login", `{"extra":1}`}, {"shiliu_connection_status", `{"":1}`},
		{"shiliu_login_poll", `{}`}, {"shiliu_login_poll", `{"session":"../x"}`},
	} {
		assertFields(t, agent.CallTool(call[0], call[1]), "error.code=-32602")
	}
	assertFields(t, pollLoginTool(t, agent, `{"login_session_id":"AAAA-AAAA"}`), "isError=true",
		"structuredContent.status=error")

	fixture.service.FailRequests(mockserver.CodePath, http.StatusServiceUnavailable, 1)
	assertErrorReport(t, agent.CallTool("shiliu_login", `{}`).GetJSON("result.structuredContent"), "REMOTE_UNAVAILABLE")
	login := agent.CallTool("shiliu_login", `{}`).GetJSON("result.structuredContent")
	harness.AssertNoError(t, fixture.service.DenyLogin(login.GetString("user_code")))
	assertFields(t, pollLoginTool(t, agent, login), "isError=true", "structuredContent.status=error",
		"structuredContent.code=LOGIN_DENIED")
}

// CPU load can delay any single round, so the test checks the minimum latency of several rounds.
func TestBridgeDetectsLoginAndLogoutByAnotherProcess(t *testing.T) {
	t.Parallel()
	const maxLatency, maxRounds = 250 * time.Millisecond, 10
	fixture := newPresetFixture(t, mockserver.Options{})
	agent := fixture.startBridge()
	agent.ListTools()
	delay := func(expected []string) time.Duration {
		start := time.Now()
		agent.WaitForMessage(toolListChanged)
		elapsedTime := time.Since(start)
		assertSequence(t, "tools", agent.ListTools(), expected...)
		return elapsedTime
	}
	login, logout := time.Hour, time.Hour
	for round := 0; max(login, logout) > maxLatency; round++ {
		if round == maxRounds {
			t.Fatalf("minimum latency: login %v, logout %v, expected at most %v", login, logout, maxLatency)
		}
		fixture.LogInToShiliu(fixture.service)
		login = min(login, delay(listAllTools("shiliu")))
		assertAddSucceeds(t, agent)
		fixture.runShiliu("logout").AssertSuccess()
		logout = min(logout, delay(listLoginTools("shiliu")))
		assertBlocked(t, agent, "login_required", "LOGIN_REQUIRED")
	}
	t.Logf("minimum latency: login %v, logout %v", login, logout)
}

func TestBridgeDetectsAnAPIKeyLogin(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	fixture.RunCommand("mcp-connect", "add", "docs", fixture.service.GetURL()).AssertSuccess()
	agent := fixture.StartAgent("mcp-connect", "mcp", "docs")
	agent.Initialize()
	assertSequence(t, "tools", agent.ListTools(), listLoginTools("docs")...)
	assertBlocked(t, agent, "login_required", "LOGIN_REQUIRED")

	fixture.RunWithInput(fixture.service.NewAPIKey(), "mcp-connect", "login", "docs", "--legacy-api-key").
		AssertSuccess()
	agent.WaitForMessage(toolListChanged)
	assertSequence(t, "tools", agent.ListTools(), listAllTools("docs")...)
	assertAddSucceeds(t, agent)

	fixture.RunCommand("mcp-connect", "logout", "docs").AssertSuccess()
	agent.WaitForMessage(toolListChanged)
	assertSequence(t, "tools", agent.ListTools(), listLoginTools("docs")...)
	assertBlocked(t, agent, "login_required", "LOGIN_REQUIRED")
}

func TestServerWithoutLoginListsOnlyItsOwnTools(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	service.FailRequests(mockserver.MCPPath, http.StatusServiceUnavailable, mockserver.Always)
	agent := harness.New(t).StartAgent("mcp-connect", "proxy", service.GetURL())
	agent.Initialize()
	assertSequence(t, "tools", agent.ListTools(), "localhost_connection_status")
	service.ClearFaults()
	agent.WaitForMessage(toolListChanged)
	assertSequence(t, "tools", agent.ListTools(), mockserver.ListToolNames()...)
}

func TestBridgeKeepsRunningAndReportsFailures(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		status, code string
		causeFailure func(*presetFixture)
	}{
		{
			"login_required", "LOGIN_REQUIRED", func(fixture *presetFixture) {
				fixture.runShiliu("logout").AssertSuccess()
			},
		},
		{"login_required", "AUTH_EXPIRED", func(fixture *presetFixture) { fixture.service.RevokeAll() }},
		{
			"credential_unavailable", "CREDENTIAL_UNAVAILABLE", func(fixture *presetFixture) {
				fixture.withoutKeyring().moveLoginToKeyring()
			},
		},
		{
			"remote_unavailable", "REMOTE_UNAVAILABLE", func(fixture *presetFixture) {
				fixture.service.DropResponses(mockserver.MCPPath, mockserver.Always)
			},
		},
	} {
		t.Run(test.code, func(t *testing.T) {
			t.Parallel()
			fixture := newLoggedInFixture(t, mockserver.Options{})
			test.causeFailure(fixture)
			agent := fixture.startBridge()
			if tools := agent.ListTools(); !slices.Contains(tools, "shiliu_login") {
				t.Errorf("no login tool among %q", tools)
			}
			assertBlocked(t, agent, test.status, test.code)
			connection := getConnectionStatus(agent)
			assertErrorReport(t, connection, test.code)
			assertFields(t, connection, "status="+test.status, "mcp_connected=true", "remote_connected=false",
				"business_tool_count=0")
			assertSequence(t, "diagnostics", getFieldOfLines(agent.Wait().AssertSuccess().Stderr, "code"), test.code,
				"CONNECTION_CLOSED")
		})
	}
}

func TestBridgeUsesANewLoginAfterRevocation(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	agent := fixture.startBridge()
	assertAddSucceeds(t, agent)
	fixture.service.RevokeAll()
	for range 5 {
		assertBlocked(t, agent, "login_required", "AUTH_EXPIRED")
	}
	fixture.assertRequestCount(mockserver.RefreshPath, 1)
	fixture.assertRequestCount(mockserver.CodePath, 1)

	fixture.LogInToShiliu(fixture.service)
	assertAddSucceeds(t, agent)
	assertFields(t, getConnectionStatus(agent), "status=ready")
}

func TestBilledCallIsNotResentAfterA401(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	agent := fixture.startBridge()
	assertAddSucceeds(t, agent)
	fixture.service.FailRequests("tools/call", http.StatusUnauthorized, 1)
	assertFields(t, agent.CallTool("add", `{"a":2,"b":3}`), "result.isError=true", "result.structuredContent.outcome=")
	fixture.assertRequestCount("tools/call", 2)
	assertAddSucceeds(t, agent)
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, ActiveCount: 1, RefreshCount: 1})
}

func TestBridgeRespondsFromTheCacheWhileTheServerHangs(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	fixture.service.BlockRequests(mockserver.MCPPath, mockserver.Always)
	agent := fixture.StartAgent(harness.BuildShiliuCommand(fixture.service, "mcp")...)
	assertFields(t, agent.Initialize(), "result.serverInfo.name=test-service",
		"result.instructions=A service for tests.")

	call := agent.SendRequest("tools/call", `{"name":"add","arguments":{"a":2,"b":3}}`)
	status := agent.SendRequest("tools/call", `{"name":"shiliu_connection_status"}`)
	assertSequence(t, "tools", agent.ListTools(), listAllTools("shiliu")...)
	connection := agent.WaitForResponse(status).GetJSON("result.structuredContent")
	assertErrorReport(t, connection, "LOGIN_CHECKING")
	assertFields(t, connection, "status=checking_login")

	fixture.service.ClearFaults()
	assertFields(t, agent.WaitForResponse(call), "result.content.0.text=5")
	assertFields(t, getConnectionStatus(agent), "status=ready")
	agent.Wait().AssertSuccess()
	if extra := agent.DrainMessages(toolListChanged); len(extra) > 0 {
		t.Error("list_changed was sent for the same list")
	}
}

func TestBridgeRespondsWhileALoginIsPending(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	fixture.service.BlockRequests(mockserver.TokenPath, 1)
	login := fixture.StartProcess(fixture.buildCommand("login")...)
	fixture.waitForRequest(mockserver.TokenPath) // the login now holds the account's lock

	agent := fixture.startBridge()
	assertSequence(t, "tools", agent.ListTools(), listLoginTools("shiliu")...)
	assertContains(t, agent.CallTool("add", `{}`).GetString("result.structuredContent.action"), "shiliu_login")

	harness.AssertNoError(t, fixture.service.ApproveLogin(fixture.service.ListPendingLogins()[0]))
	fixture.service.ClearFaults()
	login.Wait().AssertSuccess()
	agent.WaitForMessage(toolListChanged)
	assertAddSucceeds(t, agent)
}
