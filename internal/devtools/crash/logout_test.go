//go:build crash

package crash

import (
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

var _ = registerScenarios(scenario{
	name: "logout",
	setUp: func(t *testing.T, home *harness.Home) script {
		account := newAccount(t, home, mockserver.Options{})
		account.logIn()
		return account.newScript(account.newCommand("logout"))
	},
	expectedSnapshot: "LOGIN_REQUIRED, slots [], QR codes 0, grants 1, active 0, refreshes 0, reuses 0",
}, scenario{
	name: "logout-after-second-login",
	setUp: func(t *testing.T, home *harness.Home) script {
		account := newAccount(t, home, mockserver.Options{})
		account.logIn()
		account.logIn()
		return account.newScript(account.newCommand("logout"))
	},
	expectedSnapshot: "LOGIN_REQUIRED, slots [], QR codes 0, grants 2, active 0, refreshes 0, reuses 0",
}, scenario{
	name: "login-replacing-another",
	setUp: func(t *testing.T, home *harness.Home) script {
		account := newAccount(t, home, mockserver.Options{})
		account.logIn()
		return script{[]command{account.resolveLogin(account.service.ApproveLogin)}, func() string {
			afterLogin := account.takeSnapshot()
			account.newCommand("logout").runIn(home).AssertSuccess()
			return afterLogin + "; " + account.takeSnapshot()
		}}
	},
	expectedSnapshot: "connected, slots [login replaced], QR codes 0, grants 2, active 2, refreshes 0, reuses 0; " +
		"LOGIN_REQUIRED, slots [], QR codes 0, grants 2, active 0, refreshes 0, reuses 0",
	tokenLostAt: deviceCodeLost,
})
