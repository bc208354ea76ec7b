package e2e

import (
	"testing"

	"mcp-connect/internal/devtools/mockserver"
)

func TestFailedRemoveKeepsThePendingLogin(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
	login := fixture.runJSON("login", fixture.service.GetURL(), "--device", "--no-wait").AssertSuccess().ParseStdout()
	fixture.runJSON("remove", fixture.service.GetURL()).AssertExitCode(2)
	if err := fixture.service.ApproveLogin(login.GetString("user_code")); err != nil {
		t.Fatal(err)
	}
	assertFields(t, fixture.pollLogin(login, "--wait").AssertSuccess().ParseStdout(), "status=success")
}
