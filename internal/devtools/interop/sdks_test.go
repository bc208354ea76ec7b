//go:build interop

package interop

import (
	"net/url"
	"testing"

	"mcp-connect/internal/devtools/harness"
)

// An sdkFixture is a loginFixture whose server and authorization server are one process, built on an SDK.
type sdkFixture struct {
	loginFixture
	server     *harness.Process
	serverArgv []string // without the port, which is the last argument
}

// runForEachSDK runs test in parallel subtests, each with a new server of one SDK.
func runForEachSDK(t *testing.T, test func(t *testing.T, f *sdkFixture)) {
	t.Helper()
	for _, sdk := range []struct{ name, interpreter, script string }{
		{"fastmcp", "python3", "testdata/fastmcp_server.py"},
		{"python", "python3", "testdata/python_sdk_server.py"},
		{"typescript", "node", "testdata/typescript_sdk_server.mjs"},
	} {
		t.Run(sdk.name, func(t *testing.T) {
			t.Parallel()
			home := harness.New(t).WithEnv("FASTMCP_CHECK_FOR_UPDATES=off", "PYTHONDONTWRITEBYTECODE=1")
			argv := []string{findProgram(t, sdk.interpreter), resolvePath(t, sdk.script)}
			server := home.StartProcess(append(argv, "0")...)
			login := newLoginFixture(t, home, waitForOrigin(server))
			test(t, &sdkFixture{loginFixture: login, server: server, serverArgv: argv})
		})
	}
}

// restartServer replaces the server with a process on the same port that has no clients, tokens or sessions.
func (f *sdkFixture) restartServer() {
	f.t.Helper()
	origin, err := url.Parse(f.origin)
	harness.AssertNoError(f.t, err)
	f.server.Kill()
	f.server = f.StartProcess(append(f.serverArgv, origin.Port())...)
	assertEqual(f.t, "origin after the restart", waitForOrigin(f.server), f.origin)
}

func (f *sdkFixture) logIn() {
	f.t.Helper()
	login := f.startLogin()
	assertPageContains(f.t, approveLogin(f.t, login.GetString("verification_uri")), "You are logged in to notes")
	f.waitForCallbackServerExit(login)
	assertEqual(f.t, "tool count", f.completeLogin(login).AssertSuccess().ParseStdout().GetString("tool_count"), "1")
}

func (f *sdkFixture) logOut() {
	f.t.Helper()
	f.RunCommand("mcp-connect", "logout", "notes").AssertSuccess()
}

func TestSDKServerLoginRefreshLogout(t *testing.T) {
	t.Parallel()
	runForEachSDK(t, func(t *testing.T, f *sdkFixture) {
		f.assertLoginRequired("a call before the login")
		f.logIn()
		f.assertLoggedIn("a call after the login")

		// The second refresh succeeds only with the rotated refresh token.
		for range 2 {
			f.expireAccessTokens()
			f.assertLoggedIn("a call after a refresh")
		}
		const grants = `{"grants":["authorization_code","refresh_token","refresh_token"],`
		assertEqual(t, "tokens while logged in", f.getTokenStats(), grants+`"access":1,"refresh":1}`)

		f.logOut()
		assertEqual(t, "tokens after the logout", f.getTokenStats(), grants+`"access":0,"refresh":0}`)
		f.assertLoginRequired("a call after the logout")
	})
}

func TestSDKServerRestartLosesClient(t *testing.T) {
	t.Parallel()
	runForEachSDK(t, func(t *testing.T, f *sdkFixture) {
		f.logIn()
		agent := f.StartAgent("mcp-connect", "mcp", "notes")
		agent.Initialize()
		assertCallsSucceed := func(description string) {
			t.Helper()
			f.assertLoggedIn("a call " + description)
			response := agent.CallTool("whoami", "{}")
			if response.GetString("result.content.0.text") != "ada" {
				t.Errorf("the running bridge %s: actual %s, expected the text ada", description, response)
			}
		}
		assertCallsSucceed("before a restart")

		f.restartServer()
		assertEqual(t, "a call after a restart", f.callWhoami().AssertExitCode(5).ParseStderr().GetString("code"),
			"AUTH_EXPIRED")
		f.logIn()
		assertCallsSucceed("after a restart, a rejected call and a login")

		f.restartServer()
		f.logIn()
		assertCallsSucceed("after a restart and a login")

		f.restartServer()
		f.logOut()
		f.logIn()
		assertCallsSucceed("after a restart, a logout and a login")

		f.logOut()
		f.restartServer()
		f.logIn()
		assertCallsSucceed("after a logout, a restart and a login")
	})
}
