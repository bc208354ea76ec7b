package e2e

import (
	"net/http"
	"testing"

	"mcp-connect/internal/devtools/mockserver"
)

func TestLogoutRevokesReplacedGrants(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	fixture.LogInToShiliu(fixture.service)
	fixture.LogInToShiliu(fixture.service)
	fixture.assertRequestCount(mockserver.RevokePath, 0) // revoking the old token could revoke the new one too

	fixture.service.FailRequests(mockserver.RevokePath, http.StatusServiceUnavailable, mockserver.Always)
	fixture.runShiliu("logout").AssertExitCode(6)
	fixture.runShiliu("tools").AssertSuccess()

	fixture.service.ClearFaults()
	fixture.runShiliu("logout").AssertSuccess()
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 3})
	for path := range readFileTree(t, fixture.GetStatePath("credentials")) {
		t.Errorf("%s remains after the logout", path)
	}
}

func TestLogoutRevokesAnOAuthGrantReplacedByAnAPIKey(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
	fixture.logIn()
	fixture.RunWithInput(fixture.service.NewAPIKey(), "mcp-connect", "login", "docs", "--legacy-api-key").
		AssertSuccess()
	fixture.runJSON("logout", "docs").AssertSuccess()
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1})
}

func TestLogoutRevokesARejectedGrantWhoseRevocationFailed(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	fixture.service.RejectNewTokens(true)
	fixture.service.FailRequests(mockserver.RevokePath, http.StatusServiceUnavailable, mockserver.Always)
	login := fixture.beginLogin()
	fixture.approveLogin(login)
	fixture.finishLogin(login).AssertExitCode(1)

	fixture.service.ClearFaults()
	fixture.runShiliu("logout").AssertSuccess()
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1})
}
