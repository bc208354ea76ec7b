//go:build crash

package crash

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// manualRedirectAuth starts no callback server, which would complete the login before the command under
// test.
var manualRedirectAuth = config.Auth{RedirectURI: "https://127.0.0.1/callback"}

func newOAuthAccount(t *testing.T, home *harness.Home, opts mockserver.Options, auth config.Auth) accountFixture {
	opts.OAuth = &mockserver.OAuthOptions{}
	account := newAccount(t, home, opts)
	account.serverName = "docs"
	if auth.Grant == config.GrantClientCredentials {
		client := account.service.AddClient(mockserver.Client{GrantTypes: []string{mockserver.ClientGrant}})
		auth.ClientID, auth.ClientSecret = client.ID, client.Secret
	}
	home.WriteConfig(map[string]config.Entry{account.serverName: {URL: account.service.GetURL(), Auth: &auth}})
	return account
}

// grantConsent starts a browser login, grants consent, and returns the poll command with the redirect URL
// as its input.
func (a accountFixture) grantConsent() command {
	login := a.startLogin()
	redirect, err := a.service.GrantConsent(login.GetString("verification_uri"))
	harness.AssertNoError(a.t, err)
	return command{append(a.home.SplitCommandLine(login.GetString("poll_command")), "--redirect-url", "-"), redirect}
}

func newLoggedInOAuthAccount(t *testing.T, home *harness.Home) accountFixture {
	account := newOAuthAccount(t, home, mockserver.Options{}, manualRedirectAuth)
	account.grantConsent().runIn(home).AssertSuccess()
	return account
}

const oauthLoggedInSnapshot = "connected, slots [client login], QR codes 0, grants 1, active 1, refreshes 0, reuses 0"

var _ = registerScenarios(
	scenario{
		name: "oauth-code-start",
		setUp: func(t *testing.T, home *harness.Home) script {
			account := newOAuthAccount(t, home, mockserver.Options{}, config.Auth{})
			t.Cleanup(func() {
				account.newCommand("logout", "--force").runIn(home)
				home.WaitForCallbackServers(0)
			})
			login := account.newCommand("login", "--no-wait", "--store", "file")
			return script{[]command{login}, func() string {
				// The verification URI must redirect to a callback server that completes the login.
				page, err := http.Get(login.runIn(home).AssertSuccess().ParseStdout().GetString("verification_uri"))
				harness.AssertNoError(t, err)
				harness.AssertNoError(t, page.Body.Close())
				return account.takeSnapshot()
			}}
		},
		expectedSnapshot: oauthLoggedInSnapshot,
	},
	scenario{
		name: "oauth-code-paste",
		setUp: func(t *testing.T, home *harness.Home) script {
			account := newOAuthAccount(t, home, mockserver.Options{}, manualRedirectAuth)
			return account.newScript(account.grantConsent())
		},
		expectedSnapshot: oauthLoggedInSnapshot,
		tokenLostAt: errorCodes{
			"login/spent#1": apperror.LoginFailed, "atomicfile/drafted#2": apperror.LoginFailed,
		},
		parkedAt: []string{
			"login/pending/after-commit#1", "login/pending/before-effect#1", "atomicfile/drafted#1",
		},
	},
	scenario{
		name: "oauth-device-start",
		setUp: func(t *testing.T, home *harness.Home) script {
			opts := mockserver.Options{PollInterval: time.Minute}
			return newOAuthAccount(t, home, opts, config.Auth{Grant: config.GrantDeviceCode}).newDeviceLoginScript()
		},
		expectedSnapshot: "LOGIN_REQUIRED, slots [client pending], QR codes 1, " +
			"grants 0, active 0, refreshes 0, reuses 0",
	},
	scenario{
		name: "oauth-device-poll",
		setUp: func(t *testing.T, home *harness.Home) script {
			account := newOAuthAccount(t, home, mockserver.Options{}, config.Auth{Grant: config.GrantDeviceCode})
			return account.newScript(account.resolveLogin(account.service.ApproveLogin))
		},
		expectedSnapshot: oauthLoggedInSnapshot,
		tokenLostAt:      deviceCodeLost,
	},
	scenario{
		name: "oauth-client-credentials",
		setUp: func(t *testing.T, home *harness.Home) script {
			account := newOAuthAccount(t, home, mockserver.Options{}, config.Auth{Grant: config.GrantClientCredentials})
			return script{[]command{account.newCommand("login", "--store", "file")}, func() string {
				// The client can request another token at any time, so the grant counts are ignored.
				state, _, _ := strings.Cut(account.takeSnapshot(), ", grants")
				return state
			}}
		},
		expectedSnapshot: "connected, slots [login], QR codes 0",
	},
	scenario{
		name: "oauth-refresh",
		setUp: func(t *testing.T, home *harness.Home) script {
			account := newLoggedInOAuthAccount(t, home)
			account.service.ExpireAccessTokens()
			return account.newScript(account.newCommand("tools"))
		},
		expectedSnapshot: "connected, slots [client login], QR codes 0, grants 1, active 1, refreshes 1, reuses 0",
		tokenLostAt:      refreshTokenLost,
	},
	scenario{
		name: "oauth-logout",
		setUp: func(t *testing.T, home *harness.Home) script {
			account := newLoggedInOAuthAccount(t, home)
			return account.newScript(account.newCommand("logout"))
		},
		expectedSnapshot: "LOGIN_REQUIRED, slots [client], QR codes 0, grants 1, active 0, refreshes 0, reuses 0",
	},
)
