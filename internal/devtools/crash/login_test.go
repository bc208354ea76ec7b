//go:build crash

package crash

import (
	"testing"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// The device code has been redeemed, and its token is not yet in the pending slot.
var deviceCodeLost = errorCodes{"login/spent#1": apperror.LoginExpired, "atomicfile/drafted#1": apperror.LoginExpired}

// newDeviceLoginScript returns a script that starts a device login and leaves it pending.
func (a accountFixture) newDeviceLoginScript() script {
	login := a.newCommand("login", "--no-wait", "--store", "file")
	return script{[]command{login}, func() string {
		state := a.takeSnapshot()
		// The printed user code must belong to a pending login.
		userCode := login.runIn(a.home).AssertSuccess().ParseStdout().GetString("user_code")
		harness.AssertNoError(a.t, a.service.ApproveLogin(userCode))
		return state
	}}
}

var _ = registerScenarios(
	scenario{
		name: "login-no-wait",
		setUp: func(t *testing.T, home *harness.Home) script {
			return newAccount(t, home, mockserver.Options{PollInterval: time.Minute}).newDeviceLoginScript()
		},
		expectedSnapshot: "LOGIN_REQUIRED, slots [pending], QR codes 1, grants 0, active 0, refreshes 0, reuses 0",
	},
	scenario{
		name: "login-poll",
		setUp: func(t *testing.T, home *harness.Home) script {
			account := newAccount(t, home, mockserver.Options{})
			return account.newScript(account.resolveLogin(account.service.ApproveLogin))
		},
		expectedSnapshot: "connected, slots [login], QR codes 0, grants 1, active 1, refreshes 0, reuses 0",
		tokenLostAt:      deviceCodeLost,
	},
	scenario{
		name: "login-denied",
		setUp: func(t *testing.T, home *harness.Home) script {
			account := newAccount(t, home, mockserver.Options{})
			return account.newScript(account.resolveLogin(account.service.DenyLogin))
		},
		expectedSnapshot: "LOGIN_REQUIRED, slots [], QR codes 0, grants 0, active 0, refreshes 0, reuses 0",
		expectedCode:     apperror.LoginDenied,
	},
	scenario{
		name: "login-rejected",
		setUp: func(t *testing.T, home *harness.Home) script {
			account := newAccount(t, home, mockserver.Options{})
			account.service.RejectNewTokens(true)
			return account.newScript(account.resolveLogin(account.service.ApproveLogin))
		},
		expectedSnapshot: "LOGIN_REQUIRED, slots [], QR codes 0, grants 1, active 0, refreshes 0, reuses 0",
		expectedCode:     apperror.LoginFailed,
		tokenLostAt:      deviceCodeLost,
	},
	scenario{
		name: "login-api-key",
		setUp: func(t *testing.T, home *harness.Home) script {
			account := newAccount(t, home, mockserver.Options{})
			login := account.newCommand("login", "--legacy-api-key", "--store", "file")
			login.stdin = account.service.NewAPIKey()
			return account.newScript(login)
		},
		expectedSnapshot: "connected, slots [login], QR codes 0, grants 0, active 0, refreshes 0, reuses 0",
		// The journal never contains the key, and has not yet recorded that the pending slot does.
		inputRequiredAt: errorCodes{
			"login/requested/after-commit#1":         apperror.LoginFailed,
			"login/requested/before-effect#1":        apperror.LoginFailed,
			"atomicfile/drafted#5":                   apperror.LoginFailed,
			"credentials/credentials-file-written#1": apperror.LoginFailed,
			"login/requested/after-effect#1":         apperror.LoginFailed,
			"login/granted/before-commit#1":          apperror.LoginFailed,
		},
	},
)
