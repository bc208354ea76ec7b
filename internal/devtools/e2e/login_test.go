package e2e

import (
	"errors"
	"image/png"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestLoginDrawsQRCodeAndWaits(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	login := fixture.StartProcess(harness.BuildShiliuCommand(fixture.service, "login")...)
	fixture.waitForRequest(mockserver.TokenPath)
	code := fixture.service.ListPendingLogins()[0]
	harness.AssertNoError(t, fixture.service.ApproveLogin(code))

	output := login.Wait().AssertSuccess().Stdout
	for _, part := range []string{"█▀", "?user_code=" + code, "Logged in to shiliu. It has 5 tools."} {
		assertContains(t, output, part)
	}
	assertFields(t, fixture.runShiliu("status").AssertSuccess().ParseStdout(),
		"credential=true", "credentialSource=device", "credentialRefreshed=false", "remote.ok=true",
		"remote.toolCount=5")
	assertSequence(t, "tools", fixture.runShiliu("tools").AssertSuccess().ParseStdout().GetStrings("tools", "name"),
		mockserver.ListToolNames()...)
	assertFields(t, fixture.runShiliu("call", "add", `{"a":2,"b":3}`).AssertSuccess().ParseStdout(), "content.0.text=5")
}

func TestLoginWithoutWaiting(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	login := fixture.beginLogin()
	session := fixture.service.ListPendingLogins()[0]
	image := login.GetString("qr_code_path")
	assertFields(t, login, "status=authorization_pending", "login_session_id="+session, "user_code="+session,
		"reused_session=", "qr_code_mime_type=image/png", "poll_after_seconds=1", "latest_qr_only=true",
		"mobile_confirmation_required=false")
	if _, err := png.Decode(strings.NewReader(readFile(t, image))); err != nil {
		t.Errorf("the QR code is not a PNG: %v", err)
	}
	assertOwnerOnly(t, image)
	assertOwnerOnly(t, filepath.Dir(image))

	assertFields(t, fixture.beginLogin(), "login_session_id="+session, "reused_session=true", "qr_code_path="+image)
	fixture.assertRequestCount(mockserver.CodePath, 1)
	poll := fixture.SplitCommandLine(login.GetString("poll_command"))
	assertFields(t, fixture.RunCommand(poll...).AssertSuccess().ParseStdout(), "status=authorization_pending",
		"poll_command="+login.GetString("poll_command"))

	fixture.approveLogin(login)
	assertFields(t, fixture.finishLogin(login).AssertSuccess().ParseStdout(), "status=success", "tool_count=5")
	assertFields(t, fixture.RunCommand(poll...).AssertSuccess().ParseStdout(), "status=success", "tool_count=5")
	if _, err := os.Stat(image); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the QR code file exists after the login ended: %v", err)
	}
}

func TestPollCommandIncludesHomeAndConfig(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	writeFixture(t, filepath.Join(fixture.Dir, "my config.json"), "{}")
	flags := []string{"--home", "it's my 家", "--config", "my config.json"}
	login := fixture.RunCommand(append(fixture.buildCommand("login", "--no-wait"), flags...)...).
		AssertSuccess().ParseStdout()
	fixture.approveLogin(login)

	unrelated := newPresetFixture(t, mockserver.Options{}) // has another home and working directory
	assertFields(t, unrelated.finishLogin(login).AssertSuccess().ParseStdout(), "status=success")
	fixture.RunCommand(append(fixture.buildCommand("tools"), flags...)...).AssertSuccess()
	fixture.runShiliu("tools").AssertExitCode(5)
}

func TestPollsKeepTheIntervalAcrossProcesses(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{PollInterval: 2 * time.Minute})
	poll := fixture.SplitCommandLine(fixture.beginLogin().GetString("poll_command"))
	for range 3 {
		assertFields(t, fixture.RunCommand(poll...).AssertSuccess().ParseStdout(), "status=authorization_pending")
	}
	fixture.assertRequestCount(mockserver.TokenPath, 0)
}

func TestSlowDownAppliesAcrossProcesses(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	fixture.service.InjectSlowDown(2 * time.Minute)
	poll := fixture.SplitCommandLine(fixture.beginLogin().GetString("poll_command"))
	harness.WaitUntil(t, "slow_down", func() bool {
		return fixture.RunCommand(poll...).AssertSuccess().ParseStdout().GetString("status") == "slow_down"
	})

	time.Sleep(100 * time.Millisecond) // twice the login's initial poll interval
	progress := fixture.RunCommand(poll...).AssertSuccess().ParseStdout()
	var after int
	if err := progress.GetJSON("poll_after_seconds").Decode(&after); err != nil || after < 60 {
		t.Errorf("expected poll_after_seconds of at least 60 after a slow_down of 2m, got %s", progress)
	}
	assertFields(t, progress, "status=slow_down")
	fixture.assertRequestCount(mockserver.TokenPath, 1)
}

func TestSixteenPollersRedeemOnce(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	login := fixture.beginLogin()
	fixture.approveLogin(login)
	time.Sleep(50 * time.Millisecond) // the poll interval, which must elapse before the first token request
	fixture.service.BlockRequests(mockserver.TokenPath, 1)
	for _, result := range fixture.runConcurrently(16, fixture.SplitCommandLine(login.GetString("poll_command")),
		func() {
			fixture.waitForRequest(mockserver.TokenPath)
			fixture.service.ClearFaults()
		}) {
		assertFields(t, result.AssertSuccess().ParseStdout(), "status=success", "tool_count=5")
	}
	fixture.assertRequestCount(mockserver.TokenPath, 1)
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, ActiveCount: 1})
}

func TestRefusedLoginEndsAndTheNextIsNew(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	for _, test := range []struct {
		decide               func(string) error
		code, status, reason string
	}{
		{fixture.service.DenyLogin, "LOGIN_DENIED", "rejected", "access_denied"},
		{fixture.service.ExpireLogin, "LOGIN_EXPIRED", "expired", "expired_token"},
	} {
		login := fixture.beginLogin()
		assertFields(t, login, "reused_session=")
		harness.AssertNoError(t, test.decide(login.GetString("user_code")))
		for range 2 { // the second poll reads the outcome from the journal
			failure := fixture.finishLogin(login).AssertExitCode(1).ParseStderr()
			assertErrorReport(t, failure, test.code)
			assertFields(t, failure, "status="+test.status, "error="+test.reason)
		}
	}
	assertErrorReport(t, fixture.runShiliu("tools").AssertExitCode(5).ParseStderr(), "LOGIN_REQUIRED")
}

func TestExpiredLoginIsNotReused(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{LoginLifetime: 200 * time.Millisecond, PollInterval: time.Minute})
	fixture.runShiliu("login", "--no-wait")
	time.Sleep(200 * time.Millisecond) // LoginLifetime
	fixture.runShiliu("login", "--no-wait")
	fixture.assertRequestCount(mockserver.CodePath, 2)
}

func TestRejectedTokenIsRevokedAndTheOldLoginStays(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	fixture.service.RejectNewTokens(true)
	login := fixture.beginLogin()
	fixture.approveLogin(login)
	assertErrorReport(t, fixture.finishLogin(login).AssertExitCode(1).ParseStderr(), "LOGIN_FAILED")
	fixture.runShiliu("tools").AssertSuccess()
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 2, ActiveCount: 1})
}

func TestGrantedTokenIsUnusedUntilVerified(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	login := fixture.beginLogin()
	fixture.approveLogin(login)
	fixture.service.FailRequests("tools/list", http.StatusServiceUnavailable, mockserver.Always)
	poll := fixture.SplitCommandLine(login.GetString("poll_command"))
	harness.WaitUntil(t, "the verification to fail", func() bool { return fixture.RunCommand(poll...).ExitCode == 6 })
	fixture.service.ClearFaults()

	assertErrorReport(t, fixture.runShiliu("tools").AssertExitCode(5).ParseStderr(), "LOGIN_REQUIRED")
	assertFields(t, fixture.finishLogin(login).AssertSuccess().ParseStdout(), "status=success")
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, ActiveCount: 1})
}

func TestKilledLoginIsResumed(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	first := fixture.StartProcess(harness.BuildShiliuCommand(fixture.service, "login")...)
	first.WaitForOutput("Waiting")
	first.Kill()
	harness.AssertNoError(t, fixture.service.ApproveLogin(fixture.service.ListPendingLogins()[0]))
	assertFields(t, fixture.runShiliu("login").AssertSuccess().ParseStdout(), "status=success")
	fixture.assertRequestCount(mockserver.CodePath, 1)
}

func TestLoginIsNeverSentToAnotherURL(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	other := harness.StartMockServer(t, mockserver.Options{})
	assertErrorReport(t, fixture.RunCommand(harness.BuildShiliuCommand(other, "tools", "--json")...).
		AssertExitCode(5).ParseStderr(), "LOGIN_REQUIRED")
	if count := other.CountRequests(mockserver.MCPPath); count != 0 {
		t.Errorf("the other server got %d requests", count)
	}
}

func TestStateOfTheNpmCLIIsNotModified(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	path := filepath.Join(fixture.Dir, ".config", "shiliu-ai", "env")
	content := "SHILIU_AI_API_KEY=" + fixture.service.NewAPIKey() + "\n"
	writeFixture(t, path, content)
	fixture.LogInToShiliu(fixture.service)
	fixture.runShiliu("logout").AssertSuccess()
	if actual := readFile(t, path); actual != content {
		t.Errorf("the npm CLI's file has become %q", actual)
	}
}
