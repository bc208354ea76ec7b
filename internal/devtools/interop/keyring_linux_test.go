//go:build interop

package interop

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// An account is a user who is logged in, with the tokens in a keyring.
type account struct {
	t       *testing.T
	home    *harness.Home
	keyring *keyring
	service *mockserver.Service
}

func logIn(t *testing.T, home *harness.Home, tokenSize int) account {
	t.Helper()
	keyring := startKeyring(t)
	service := harness.StartMockServer(t, mockserver.Options{RequireLogin: true, MinTokenLength: tokenSize})
	a := account{t: t, keyring: keyring, service: service}
	a.home = home.WithEnv(a.keyring.busSetting)
	a.home.LogInToShiliu(a.service)
	return a
}

func (a account) runCommand(args ...string) harness.Result {
	a.t.Helper()
	return a.home.RunCommand(harness.BuildShiliuCommand(a.service, args...)...)
}

func (a account) assertCallSucceeds() {
	a.t.Helper()
	assertEqual(a.t, "sum", a.runCommand("call", "add", `{"a":2,"b":3}`, "--json").
		AssertSuccess().ParseStdout().GetString("content.0.text"), "5")
}

// refreshTwice proves that each rotated token was saved: a stale one would revoke the grant.
func (a account) refreshTwice() {
	a.t.Helper()
	for range 2 {
		a.service.ExpireAccessTokens()
		a.runCommand("tools", "--json").AssertSuccess()
		a.assertCallSucceeds()
	}
	assertEqual(a.t, "grants", a.service.GetGrantStats(),
		mockserver.GrantStats{IssuedCount: 1, ActiveCount: 1, RefreshCount: 2})
}

func (a account) logOut() {
	a.t.Helper()
	a.runCommand("logout").AssertSuccess()
	assertEqual(a.t, "active grants", a.service.GetGrantStats().ActiveCount, 0)
	assertEqual(a.t, "keyring entries after logout", len(a.keyring.listSecrets()), 0)
	assertEqual(a.t, "code after logout",
		a.runCommand("tools", "--json").AssertExitCode(5).ParseStderr().GetString("code"), "LOGIN_REQUIRED")
}

func TestKeyring(t *testing.T) {
	t.Parallel()
	a := logIn(t, harness.New(t), 0)
	a.assertCallSucceeds()
	assertEqual(t, "keyring entries", len(a.keyring.listSecrets()), 1)
	a.refreshTwice()

	if _, err := os.Stat(a.home.GetStatePath("credentials")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the file store was used: %v", err)
	}
	for _, secret := range a.service.ListSecrets() {
		assertEqual(t, "a secret is in the output", strings.Contains(a.home.GetAllOutput(), secret), false)
	}
	a.logOut()
}

func TestKeyringWindowsLimit(t *testing.T) {
	t.Parallel()
	a := logIn(t, harness.New(t, "failpoints").WithEnv("MCP_CONNECT_KEYRING_LIMIT=2560"), 6<<10)
	a.assertCallSucceeds()
	entries := len(a.keyring.listSecrets())
	a.refreshTwice()

	values := a.keyring.listSecrets()
	if len(values) < 3 || len(values) > entries {
		t.Errorf("%d entries after login and %d after refresh, expected at least 3 and no increase",
			entries, len(values))
	}
	for _, value := range values {
		if len(value) > 2560 {
			t.Errorf("an entry has %d bytes, expected at most 2560", len(value))
		}
	}
	a.logOut()
}

// Many agents pass a bridge little more than HOME and PATH.
func TestKeyringStrippedEnv(t *testing.T) {
	t.Parallel()
	a := logIn(t, harness.New(t), 0)
	agent := a.home.WithoutEnv(busVariable, "TMPDIR").StartAgent(harness.BuildShiliuCommand(a.service, "mcp")...)
	agent.Initialize()
	agent.ListTools()
	assertEqual(t, "sum", agent.CallTool("add", `{"a":2,"b":3}`).GetString("result.content.0.text"), "5")
}

func TestUnresponsiveKeyringTimesOut(t *testing.T) {
	t.Parallel()
	const timeout = 5 * time.Second
	const tolerance = 3 * time.Second // less than a second timeout would add
	a := logIn(t, harness.New(t), 0)
	a.keyring.daemon.SendSignal(syscall.SIGSTOP)

	start := time.Now()
	agent := a.home.StartAgent(harness.BuildShiliuCommand(a.service, "mcp")...)
	agent.Initialize()
	if elapsedTime := time.Since(start); elapsedTime >= timeout {
		t.Errorf("initialize waited %v for the keyring", elapsedTime)
	}
	call := agent.SendRequest("tools/call", `{"name":"add","arguments":{"a":2,"b":3}}`)
	assertEqual(t, "the CLI's code", a.runCommand("tools", "--json").AssertExitCode(5).ParseStderr().GetString("code"),
		"CREDENTIAL_UNAVAILABLE")
	assertEqual(t, "the bridge's code", agent.WaitForResponse(call).GetString("result.structuredContent.code"),
		"CREDENTIAL_UNAVAILABLE")
	if elapsedTime := time.Since(start); elapsedTime > timeout+tolerance {
		t.Errorf("the errors took %v, with a keyring timeout of %v", elapsedTime, timeout)
	}

	// An unavailable keyring does not delete the login, and the bridge recovers without a restart.
	a.keyring.daemon.SendSignal(syscall.SIGCONT)
	a.assertCallSucceeds()
	harness.WaitUntil(t, "the bridge to recover", func() bool {
		return agent.CallTool("add", `{"a":2,"b":3}`).GetString("result.content.0.text") == "5"
	})
}
