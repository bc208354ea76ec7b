//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func resolvePath(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(name)
	harness.AssertNoError(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("run `just interop`, which installs the npm packages: %v", err)
	}
	return path
}

// startNodeServer starts a Node.js server that prints its origin as loopback.mjs does, and returns the
// origin.
func startNodeServer(t *testing.T, home *harness.Home, args ...string) string {
	t.Helper()
	return waitForOrigin(home.StartProcess(append([]string{findProgram(t, "node")}, args...)...))
}

// waitForOrigin returns the origin that server prints after "listening at ".
func waitForOrigin(server *harness.Process) string {
	server.WaitForOutput("listening at ")
	_, origin, _ := strings.Cut(server.GetStdout(), "listening at ")
	return strings.Fields(origin)[0]
}

// startSDKClient starts the TypeScript client against a bridge. See testdata/client.mjs for the format of
// calls and of the output.
func startSDKClient(t *testing.T, home *harness.Home, calls string, bridge ...string) *harness.Process {
	t.Helper()
	return home.StartProcess(append([]string{findProgram(t, "node"), resolvePath(t, "testdata/client.mjs"), calls},
		bridge...)...)
}

func TestSDKClientGetsToolsAfterLogin(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{RequireLogin: true})
	home := harness.New(t).WithEnv("MCP_CONNECT_CREDENTIAL_STORE=file")
	client := startSDKClient(t, home,
		`[{"name": "shiliu_login", "arguments": {}}, {"name": "add", "arguments": {"a": 2, "b": 3}}]`,
		harness.BuildShiliuCommand(service, "mcp")...)
	client.WaitForOutput("waiting\n")
	home.LogInToShiliu(service)

	output := client.Wait().AssertSuccess().ParseStdout()
	assertEqual(t, "login content",
		strings.Join(slices.Sorted(slices.Values(output.GetStrings("results.0.content", "type"))), " "), "image text")
	assertEqual(t, "sum", output.GetString("results.1.content.0.text"), "5")
	assertEqual(t, "client errors", output.GetString("errors"), "[]")
}
