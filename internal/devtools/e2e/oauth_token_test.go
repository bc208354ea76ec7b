package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestCallRefusedWith401IsResentOnce(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{AllowAnonymousLists: true})
	agent := fixture.startBridge()
	assertSequence(t, "tools", agent.ListTools(), mockserver.ListToolNames()...)
	assertBlocked(t, agent, "login_required", "LOGIN_REQUIRED")
	fixture.approveInBrowser(agent.CallTool("docs_login", `{}`).GetJSON("result.structuredContent"))
	assertAddSucceeds(t, agent)

	fixture.service.ExpireAccessTokens()
	assertAddSucceeds(t, agent)
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, ActiveCount: 1, RefreshCount: 1})
	if runs := fixture.service.CountToolCalls("add"); runs != 2 {
		t.Errorf("two calls ran %d times", runs)
	}

	sent := fixture.service.CountRequests("tools/call")
	fixture.service.FailRequests("tools/call", http.StatusUnauthorized, mockserver.Always)
	assertBlocked(t, agent, "login_required", "AUTH_EXPIRED")
	fixture.assertRequestCount("tools/call", sent+2)
}

func TestNextLoginRequestsTheMissingScope(t *testing.T) {
	t.Parallel()
	for name, begin := range map[string]func(fixture oauthFixture, other *harness.Agent) harness.JSON{
		"in a terminal": func(fixture oauthFixture, _ *harness.Agent) harness.JSON { return fixture.beginLogin() },
		"in another bridge": func(_ oauthFixture, other *harness.Agent) harness.JSON {
			return other.CallTool("docs_login", `{}`).GetJSON("result.structuredContent")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture := newOAuthFixture(t, mockserver.OAuthOptions{CallScope: "write"})
			fixture.logIn()
			agent, other := fixture.startBridge(), fixture.startBridge()
			other.ListTools()
			assertBlocked(t, agent, "login_required", "LOGIN_REQUIRED")
			fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, ActiveCount: 1})

			login := begin(fixture, other)
			assertSequence(t, "scopes", slices.Sorted(strings.FieldsSeq(getAuthorizationParameter(login, "scope"))),
				"offline_access", "read", "write")
			fixture.approveInBrowser(login)
			assertAddSucceeds(t, agent)
		})
	}
}

func TestOAuthLoginRefreshesExpiredTokens(t *testing.T) {
	t.Parallel()
	for name, noRotation := range map[string]bool{"rotating": false, "not rotating": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The service requires the offline_access scope, and the client and resource in each refresh request.
			fixture := newOAuthFixtureWithOptions(t, mockserver.Options{
				OAuth: &mockserver.OAuthOptions{}, NoRotation: noRotation, TokenLifetime: time.Minute,
			})
			fixture.logIn()
			fixture.service.SetTokenLifetime(time.Hour)
			assertFields(t, fixture.runJSON("status", "docs").AssertSuccess().ParseStdout(),
				"credentialSource=authorization_code", "credentialRefreshed=true")
			fixture.service.ExpireAccessTokens()
			fixture.assertCallSucceeds()
			fixture.runJSON("logout", "docs").AssertSuccess()
			fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, RefreshCount: 2})
			fixture.runJSON("journal", "dump").AssertSuccess()
		})
	}
}

func TestOfflineAccessIsRequestedOnlyIfSupported(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t,
		mockserver.OAuthOptions{EditMetadata: func(metadata *mockserver.Metadata) { metadata.AuthServer.Scopes = nil }})
	assertSequence(t, "scopes", strings.Fields(getAuthorizationParameter(fixture.logIn(), "scope")), "read")
	fixture.runJSON("logout", "docs").AssertSuccess() // revokes the access token: there is no refresh token
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1})
}

func TestOAuthAccountsOfOneURLAreIsolated(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
	fixture.WriteConfig(map[string]config.Entry{
		"docs": {URL: fixture.service.GetURL()}, "work": {URL: fixture.service.GetURL()},
	})
	docs := fixture.beginLogin()
	work := fixture.runJSON("login", "work", "--no-wait").AssertSuccess().ParseStdout()
	fixture.pasteRedirectURL(work, fixture.grantConsent(docs)).AssertExitCode(1)
	fixture.approveInBrowser(docs)
	fixture.runJSON("tools", "work").AssertExitCode(5)
	fixture.approveInBrowser(work)
	fixture.runJSON("logout", "work").AssertSuccess()
	fixture.assertCallSucceeds()
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 2, ActiveCount: 1})
}

func TestOnlyAttemptsThatReachTheServerAreAudited(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	countConnections := func() int { return strings.Count(fixture.dumpJournal(), `"connect"`) }
	agent := fixture.startBridge()
	assertBlocked(t, agent, "login_required", "LOGIN_REQUIRED")
	agent.Wait().AssertSuccess()
	if count := countConnections(); count != 0 {
		t.Errorf("with no login, %d connections were audited", count)
	}
	fixture.RunCommand("mcp-connect", "tools", fixture.service.GetURL()).AssertExitCode(5)
	if count := countConnections(); count != 1 {
		t.Errorf("after one refusal, %d connections were audited", count)
	}
}
