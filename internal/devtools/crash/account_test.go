//go:build crash

package crash

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// An accountFixture is a home and a mock server that requires a login.
type accountFixture struct {
	t       *testing.T
	home    *harness.Home
	service *mockserver.Service
	// serverName is the name of the server in the config, or "" for the preset.
	serverName string
}

// newAccount starts a mock server. The default poll interval is negligible, so that the failpoints that a
// command reaches do not depend on timing.
func newAccount(t *testing.T, home *harness.Home, opts mockserver.Options) accountFixture {
	opts.RequireLogin = true
	opts.PollInterval = cmp.Or(opts.PollInterval, time.Microsecond)
	return accountFixture{t: t, home: home, service: harness.StartMockServer(t, opts)}
}

func (a accountFixture) newCommand(args ...string) command {
	if a.serverName != "" {
		return command{argv: slices.Concat([]string{"mcp-connect"}, args, []string{a.serverName, "--json"})}
	}
	return command{argv: harness.BuildShiliuCommand(a.service, append(args, "--json")...)}
}

func (a accountFixture) newScript(commands ...command) script {
	return script{commands, a.takeSnapshot}
}

func (a accountFixture) logIn() { a.home.LogInToShiliu(a.service, "--store", "file") }

// startLogin starts a login without waiting for it, and returns the command's output.
func (a accountFixture) startLogin() harness.JSON {
	return a.newCommand("login", "--no-wait", "--store", "file").runIn(a.home).AssertSuccess().ParseStdout()
}

// resolveLogin starts a device login, passes its user code to resolve, and returns the poll command.
func (a accountFixture) resolveLogin(resolve func(userCode string) error) command {
	login := a.startLogin()
	harness.AssertNoError(a.t, resolve(login.GetString("user_code")))
	return command{argv: a.home.SplitCommandLine(login.GetString("poll_command"))}
}

// takeSnapshot describes the connection status, the stored credentials and the server's grant counts. It
// fails the test if a secret is in the output or the journal.
func (a accountFixture) takeSnapshot() string {
	var slots []string
	for _, key := range listStoredKeys(a.t, a.home) {
		slot, _, _ := strings.Cut(key, "/")
		slots = append(slots, slot)
	}
	codes, err := filepath.Glob(a.home.GetStatePath("cache", "qr", "*", "*"))
	harness.AssertNoError(a.t, err)
	grants := a.service.GetGrantStats()
	status := cmp.Or(getErrorCode(a.newCommand("status").runIn(a.home)), "connected")

	journaled, err := os.ReadFile(a.home.GetStatePath("journal.db"))
	harness.AssertNoError(a.t, err)
	exposedText := a.home.GetAllOutput() + string(journaled)
	for _, secret := range a.service.ListSecrets() {
		if strings.Contains(exposedText, secret) {
			a.t.Errorf("%s is in the output or the journal", secret)
		}
	}
	return fmt.Sprintf("%s, slots %v, QR codes %d, grants %d, active %d, refreshes %d, reuses %d",
		status, slots, len(codes), grants.IssuedCount, grants.ActiveCount, grants.RefreshCount, grants.ReuseCount)
}
