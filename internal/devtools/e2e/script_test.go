package e2e

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mcp-connect/internal/auth/credentials"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// Each script has a home of its own in $WORK with the file store, and these servers:
//
//	$OPEN_URL   needs no login
//	$DOWN_URL   responds with 503
//	$LOGIN_URL  accepts the key in $KEY and in the file .key, or a login at $AUTH_URL
func TestScripts(t *testing.T) {
	t.Parallel()
	open := harness.StartMockServer(t, mockserver.Options{})
	down := harness.StartMockServer(t, mockserver.Options{})
	down.FailRequests(mockserver.MCPPath, http.StatusServiceUnavailable, mockserver.Always)
	protected := harness.StartMockServer(t, mockserver.Options{RequireLogin: true})
	key := protected.NewAPIKey()
	variables := harness.New(t).WithEnv(
		credentials.StoreVariable+"=file", "OPEN_URL="+open.GetURL(), "DOWN_URL="+down.GetURL(),
		"LOGIN_URL="+protected.GetURL(), "AUTH_URL="+protected.GetAuthURL(), "KEY="+key,
	).NewCommand("mcp-connect").Env

	testscript.Run(t, testscript.Params{
		Dir: "../../../testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("USERPROFILE", env.WorkDir)
			return os.WriteFile(filepath.Join(env.WorkDir, ".key"), []byte(key+"\n"), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": runExitsCommand},
	})
}

// runExitsCommand is "exits STATUS PROGRAM [ARG...]".
func runExitsCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM [ARG...]")
	}
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("expected exit status %s, got %v", args[0], err)
	}
}
