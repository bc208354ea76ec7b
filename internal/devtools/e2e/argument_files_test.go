//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestArgumentFilesPassTheSensitivePathCheck(t *testing.T) {
	t.Parallel()
	for _, server := range []string{"remote", "local"} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			home := harness.New(t)
			service := harness.StartMockServer(t, mockserver.Options{})
			// The local server has another working directory, against which @FILE must not resolve.
			writeFixture(t, home.GetStatePath("config.json"), fmt.Sprintf(`{
				"policy": {"allowedPaths": ["**/allowed/.env"]},
				"mcpServers": {
					"remote": {"url": %q},
					"local": {"command": "mcp-connect", "args": ["mcp", %[1]q], "cwd": %q}}}`, service.GetURL(),
				t.TempDir()))
			for _, name := range []string{".env", "allowed/.env", "notes.txt"} {
				writeFixture(t, filepath.Join(home.Dir, name), `{"text": "content"}`)
			}
			harness.AssertNoError(t, os.Symlink(".env", filepath.Join(home.Dir, "link.txt")))
			callEcho := func(argument string) harness.Result {
				return home.RunCommand("mcp-connect", "call", server, "echo", argument, "--json", "--yes")
			}

			sensitiveArguments := []string{
				"text=@.env", "text=@link.txt", "--args-file=.env", "text=@" + home.Dir + "/.env",
			}
			for _, argument := range sensitiveArguments {
				assertErrorReport(t, callEcho(argument).AssertExitCode(7).ParseStderr(), "PERMISSION_DENIED")
			}
			if runCount := service.CountToolCalls("echo"); runCount != 0 {
				t.Fatalf("echo ran %d times, expected 0", runCount)
			}
			callEcho("text=@notes.txt").AssertSuccess()
			callEcho("text=@allowed/.env").AssertSuccess()
			home.RunWithInput("content", "mcp-connect", "call", server, "echo", "text=@/dev/stdin").AssertSuccess()

			approve := home.StartInTerminal("mcp-connect", "approve", server, "--path="+filepath.Join(home.Dir, ".env"))
			respondToPrompts(approve, "from now on?", "y").AssertSuccess()
			for _, argument := range sensitiveArguments {
				callEcho(argument).AssertSuccess()
			}
		})
	}
}
