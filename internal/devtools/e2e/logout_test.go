package e2e

import (
	"net/http"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/mockserver"
)

func TestLogoutRevokesAndDeletesCredentials(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	assertFields(t, fixture.runShiliu("logout").AssertSuccess().ParseStdout(), "status=logged_out")
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1})
	for _, directory := range []string{"credentials", "cache"} {
		for path := range readFileTree(t, fixture.GetStatePath(directory)) {
			t.Errorf("%s was not deleted", path)
		}
	}
	assertErrorReport(t, fixture.runShiliu("tools").AssertExitCode(5).ParseStderr(), "LOGIN_REQUIRED")
	assertFields(t, fixture.runShiliu("logout").AssertSuccess().ParseStdout(), "status=not_logged_in")
}

func TestFailedRevokeKeepsTheLoginUnlessForced(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	fixture.service.FailRequests(mockserver.RevokePath, http.StatusServiceUnavailable, mockserver.Always)
	failure := fixture.runShiliu("logout").AssertExitCode(6).ParseStderr()
	assertContains(t, failure.GetString("action"), "--force")
	fixture.runShiliu("tools").AssertSuccess()

	forced := fixture.runShiliu("logout", "--force").AssertSuccess()
	assertFields(t, forced.ParseStdout(), "status=logged_out")
	assertContains(t, forced.ParseStderr().GetString("message"), "not revoked")
	fixture.runShiliu("tools").AssertExitCode(5)
}

func TestLogoutCancelsAPendingLogin(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	login := fixture.beginLogin()
	fixture.runShiliu("logout").AssertSuccess()
	fixture.approveLogin(login)
	assertErrorReport(t, fixture.finishLogin(login).AssertExitCode(1).ParseStderr(), "LOGIN_EXPIRED")
	fixture.assertGrantStats(mockserver.GrantStats{})
}

func TestBridgeDoesNotRecreateTheCacheAfterLogout(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	agent := fixture.startBridge()
	agent.ListTools()
	fixture.runShiliu("logout").AssertSuccess()
	agent.WaitForMessage(toolListChanged)
	agent.Wait().AssertSuccess()
	for path, content := range readFileTree(t, fixture.GetStatePath("cache")) {
		if strings.Contains(content, "get_account_balance") {
			t.Errorf("%s still lists the account's tools", path)
		}
	}
}
