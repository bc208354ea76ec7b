package e2e

import (
	"encoding/json"
	"net/http"
	"regexp"
	"runtime"
	"testing"
	"time"

	"mcp-connect/internal/auth"
	"mcp-connect/internal/auth/credentials"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/journal"
	"mcp-connect/steps"
)

func TestOAuthLoginCompletesAfterItsBridgeExits(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
	var agents []*harness.Agent
	for range 4 {
		agent := fixture.startBridge()
		assertSequence(t, "tools", agent.ListTools(), listLoginTools("docs")...)
		agents = append(agents, agent)
	}
	login := agents[0].CallTool("docs_login", `{}`).GetJSON("result.structuredContent")
	agents[0].Kill()
	for _, agent := range agents[1:] {
		assertFields(t, agent.CallTool("docs_login", `{}`).GetJSON("result.structuredContent"),
			"reused_session=true", "verification_uri="+login.GetString("verification_uri"))
	}
	fixture.WaitForCallbackServers(1)

	fixture.approveInBrowser(login)
	for _, agent := range agents[1:] {
		agent.WaitForMessage(toolListChanged)
		assertAddSucceeds(t, agent)
	}
	assertFields(t, fixture.pollLogin(login).AssertSuccess().ParseStdout(), "status=success", "tool_count=5")
	fixture.assertRequestCount(mockserver.RegisterPath, 1)
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, ActiveCount: 1})

	next := fixture.logIn()
	for _, name := range []string{"state", "code_challenge"} {
		if getAuthorizationParameter(next, name) == getAuthorizationParameter(login, name) {
			t.Errorf("two logins have the same %s", name)
		}
	}
}

func TestOnlyAnExplicitLoginOpensABrowser(t *testing.T) {
	t.Parallel()
	fixture, opened := newOAuthFixture(t, mockserver.OAuthOptions{}).withOpener()
	var agents []*harness.Agent
	for range 10 {
		agents = append(agents, fixture.StartAgent("mcp-connect", "mcp", "docs"))
	}
	for _, agent := range agents {
		agent.Initialize()
		assertBlocked(t, agent, "login_required", "LOGIN_REQUIRED")
	}
	fixture.assertRequestCount(mockserver.RegisterPath, 0)
	var requestIDs []string
	for _, agent := range agents {
		requestIDs = append(requestIDs, agent.SendRequest("tools/call", `{"name":"docs_login"}`))
	}
	login := fixture.beginLogin()
	address := login.GetString("verification_uri")
	for i, agent := range agents {
		assertFields(t, agent.WaitForResponse(requestIDs[i]), "result.structuredContent.verification_uri="+address)
		agent.Wait().AssertSuccess()
	}
	fixture.WaitForCallbackServers(1)
	quiet := fixture.StartProcess("mcp-connect", "login", "docs", "--no-browser")
	quiet.WaitForOutput(address)
	assertSequence(t, "URLs opened without an explicit login", opened())

	explicit := fixture.StartProcess("mcp-connect", "login", "docs")
	harness.WaitUntil(t, "the browser", func() bool { return len(opened()) > 0 })
	fixture.approveInBrowser(login)
	explicit.Wait().AssertSuccess()
	quiet.Wait().AssertSuccess()
	assertContains(t, address, "&")
	assertSequence(t, "opened", opened(), address)
	fixture.assertRequestCount(mockserver.RegisterPath, 1)
}

func TestBridgeRespondsWhileConsentIsPending(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
	login := fixture.beginLogin()
	agent := fixture.startBridge()
	assertSequence(t, "tools", agent.ListTools(), listLoginTools("docs")...)
	assertContains(t, agent.CallTool("add", `{}`).GetString("result.structuredContent.action"), "docs_login")
	assertFields(t, agent.CallTool("docs_login_poll", `{"session":"`+login.GetString("login_session_id")+`"}`),
		"result.structuredContent.status=authorization_pending")
	fixture.assertRequestCount(mockserver.OAuthTokenPath, 0)
	fixture.approveInBrowser(login)
	agent.WaitForMessage(toolListChanged)
	assertAddSucceeds(t, agent)

	fixture.service.BlockRequests(mockserver.MCPPath, mockserver.Always)
	assertFields(t, fixture.StartAgent("mcp-connect", "mcp", "docs").Initialize(),
		"result.serverInfo.name=test-service")
}

func TestLoginOverSSHPrefersTheDeviceGrant(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{}).withVariables("SSH_CONNECTION=yes")
	// A command without a terminal does not wait for a login.
	assertErrorReport(t, fixture.runJSON("tools", "docs").AssertExitCode(5).ParseStderr(), "LOGIN_REQUIRED")
	login := fixture.beginLogin()
	assertContains(t, readFile(t, login.GetString("qr_code_path")), "PNG")
	fixture.approveLogin(login)
	assertFields(t, fixture.pollLogin(login, "--wait").AssertSuccess().ParseStdout(), "status=success")
	assertFields(t, fixture.runJSON("status", "docs").AssertSuccess().ParseStdout(), "credentialSource=device")
}

func TestLoginOverSSHAcceptsAPastedURL(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{
		EditMetadata: func(metadata *mockserver.Metadata) { metadata.AuthServer.Device = "" },
	}).withVariables("SSH_CONNECTION=yes")
	login := fixture.beginLogin()
	assertContains(t, login.GetString("next_action_hint"), "--redirect-url -")
	redirect := fixture.grantConsent(login)
	fixture.pollLogin(login, "--redirect-url", redirect).AssertExitCode(2)
	for _, wrong := range []string{"no address", setQueryParameter(t, redirect, "state", "another")} {
		assertContains(t, fixture.pasteRedirectURL(login, wrong).AssertExitCode(1).ParseStderr().GetString("message"),
			"still pending")
	}
	assertFields(t, fixture.pasteRedirectURL(login, "\ufeff \""+redirect+"\"\r").AssertSuccess().ParseStdout(),
		"status=success")
	fixture.assertCallSucceeds()
}

func TestLoginWithoutAnOpenerPrintsTheURLAndWaits(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the browser opener can be made unavailable only on Linux")
	}
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
	login := fixture.StartProcess("mcp-connect", "login", "docs")
	login.WaitForOutput("Waiting")
	address := regexp.MustCompile(`(?m)^http://.*$`).FindString(login.GetStdout())
	fixture.assertPage(address, http.StatusOK, "You are logged in to docs")
	assertContains(t, login.Wait().AssertSuccess().Stdout, "Logged in to docs")
}

func TestOnlyHTTPURLsAreOpened(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"file:///no/such/file", "app://login", "--help"} {
		fixture, opened := newOAuthFixture(t, mockserver.OAuthOptions{
			EditMetadata: func(metadata *mockserver.Metadata) { metadata.AuthServer.Authorization = address },
		}).withOpener()
		assertErrorReport(t, fixture.runJSON("login", "docs").AssertExitCode(1).ParseStderr(), "LOGIN_FAILED")
		assertSequence(t, "opened", opened())
	}
}

func TestWrongStateDoesNotEndTheLogin(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
	login := fixture.beginLogin()
	redirect := fixture.grantConsent(login)
	for _, states := range [][]string{{"another"}, {""}, nil, {getAuthorizationParameter(login, "state"), "another"}} {
		unrelated := setQueryParameter(t, redirect, "state", states...)
		fixture.assertPage(unrelated, http.StatusBadRequest, "not part of the login")
		fixture.assertPage(unrelated+"&error=access_denied", http.StatusBadRequest, "not part of the login")
	}
	assertFields(t, fixture.pollLogin(login).AssertSuccess().ParseStdout(), "status=authorization_pending")
	fixture.assertRequestCount(mockserver.OAuthTokenPath, 0)
	fixture.assertPage(redirect, http.StatusOK, "You are logged in to docs")
}

func TestCodeFromAnotherIssuerIsNotRedeemed(t *testing.T) {
	t.Parallel()
	for _, issuers := range [][]string{{"another"}, nil} {
		fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
		fixture.assertPage(setQueryParameter(t, fixture.grantConsent(fixture.beginLogin()), "iss", issuers...),
			http.StatusBadRequest, "does not match the expected issuer")
		fixture.assertRequestCount(mockserver.OAuthTokenPath, 0)
	}
}

func TestAuthorizationCodeIsKeptAfterAFailedExchange(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
	login := fixture.beginLogin()
	fixture.service.FailRequests(mockserver.OAuthTokenPath, http.StatusServiceUnavailable, 1)
	fixture.assertPage(login.GetString("verification_uri"), http.StatusAccepted, "not finished yet")
	harness.WaitUntil(t, "the callback server to retry", func() bool {
		return fixture.service.GetGrantStats().IssuedCount == 1
	})
	assertFields(t, fixture.pollLogin(login, "--wait").AssertSuccess().ParseStdout(), "status=success")
}

func TestCallbackServerExitsWhenItsLoginEnds(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		end  func(fixture oauthFixture, login harness.JSON)
		code string
	}{
		"approved": {oauthFixture.approveInBrowser, ""},
		"expired":  {oauthFixture.expireLogin, "LOGIN_EXPIRED"},
		"denied": {func(fixture oauthFixture, login harness.JSON) {
			redirect, err := fixture.service.DenyConsent(login.GetString("verification_uri"))
			harness.AssertNoError(fixture.t, err)
			fixture.assertPage(redirect, http.StatusForbidden, "was denied")
		}, "LOGIN_DENIED"},
		"abandoned": {func(fixture oauthFixture, login harness.JSON) {
			fixture.runJSON("journal", "abandon", login.GetString("login_session_id")).AssertSuccess()
		}, "LOGIN_EXPIRED"},
		"logged out": {
			func(fixture oauthFixture, _ harness.JSON) { fixture.runJSON("logout", "docs").AssertSuccess() },
			"LOGIN_EXPIRED",
		},
		"replaced": {func(fixture oauthFixture, _ harness.JSON) { fixture.beginLogin("--device") }, "LOGIN_EXPIRED"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
			login := fixture.beginLogin()
			fixture.WaitForCallbackServers(1)
			test.end(fixture, login)
			fixture.WaitForCallbackServers(0)
			listenOnRedirectPort(t, getAuthorizationParameter(login, "redirect_uri"))
			if test.code == "" {
				fixture.pollLogin(login).AssertSuccess()
			} else {
				assertErrorReport(t, fixture.pollLogin(login).AssertExitCode(1).ParseStderr(), test.code)
			}
		})
	}
}

// expireLogin moves a pending login's deadline to now, in the credential store and in the journal.
func (f oauthFixture) expireLogin(login harness.JSON) {
	t := f.t
	ctx := f.t.Context()
	j := journal.New(f.GetStatePath(), journal.Options{})
	run, err := j.GetRun(ctx, login.GetString("login_session_id"))
	harness.AssertNoError(t, err)
	unlock, err := j.Lock(ctx, run.Lock, "test")
	harness.AssertNoError(t, err)
	defer unlock()

	pending := auth.NewSlots(credentials.New(f.GetStatePath(), credentials.File), run.Subject).Pending
	attempt, err := pending.LoadValue(ctx)
	harness.AssertNoError(t, err)
	attempt.ExpiresAt = time.Now()
	harness.AssertNoError(t, pending.UpdateValue(ctx, attempt))

	var data steps.LoginData
	harness.AssertNoError(t, json.Unmarshal(run.Data, &data))
	data.ExpiresAt = attempt.ExpiresAt
	run.Data, err = json.Marshal(data)
	harness.AssertNoError(t, err)
	harness.AssertNoError(t, j.Commit(ctx, &run, run.State, "age", ""))
}
