//go:build stress && linux

package stress

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mcp-connect/internal/auth/credentials"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/internal/platform/leakcheck"
)

// The paths in a bridge's response to a tool call.
const (
	resultTextPath = "result.content.0.text"
	resultCodePath = "result.structuredContent.code"
)

// A homeFixture is a home that uses the file credential store.
type homeFixture struct {
	*harness.Home
	t              *testing.T
	memoryLimitMiB int

	leakDirectory string
}

func newHomeFixture(t *testing.T) homeFixture {
	leakDirectory := newLeakDirectory(t) // first, so that it is checked after the processes have ended
	home := harness.New(t, "stress").
		WithEnv(credentials.StoreVariable+"=file", leakcheck.DirectoryVariable+"="+leakDirectory)
	return homeFixture{Home: home, t: t, memoryLimitMiB: 2048, leakDirectory: leakDirectory}
}

func buildArgv(args ...string) []string {
	return slices.Concat([]string{"mcp-connect"}, args, []string{"--json"})
}

func (f homeFixture) runJSON(args ...string) harness.Result {
	f.t.Helper()
	return f.RunCommand(buildArgv(args...)...)
}

func (f homeFixture) startBridge(server ...string) *harness.Agent {
	f.t.Helper()
	agent := f.StartAgent(append([]string{"mcp-connect", "mcp"}, server...)...)
	agent.Initialize()
	return agent
}

// startOAuthServer starts a service with the OAuth device grant, and rotating tokens.
func startOAuthServer(t *testing.T, opts mockserver.Options) (*mockserver.Service, config.Entry) {
	opts.OAuth = &mockserver.OAuthOptions{}
	service := harness.StartMockServer(t, opts)
	return service, config.Entry{URL: service.GetURL(), Auth: &config.Auth{Grant: config.GrantDeviceCode}}
}

// startApprovedLogin starts and approves a login, and returns the command that completes it.
func (f homeFixture) startApprovedLogin(service *mockserver.Service, server ...string) []string {
	f.t.Helper()
	login := f.runJSON(append([]string{"login", "--no-wait"}, server...)...).AssertSuccess().ParseStdout()
	harness.AssertNoError(f.t, service.ApproveLogin(login.GetString("user_code")))
	return append(f.SplitCommandLine(login.GetString("poll_command")), "--wait")
}

func (f homeFixture) writeFile(name, content string) string {
	f.t.Helper()
	path := filepath.Join(f.Dir, name)
	harness.AssertNoError(f.t, os.MkdirAll(filepath.Dir(path), 0o700))
	harness.AssertNoError(f.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// readFiles returns the content of each file in a directory of the home, by path.
func (f homeFixture) readFiles(dir string) map[string]string {
	f.t.Helper()
	files := map[string]string{}
	harness.AssertNoError(f.t,
		filepath.WalkDir(filepath.Join(f.Dir, dir), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := os.ReadFile(path)
			files[path] = string(content)
			return err
		}))
	return files
}

func canCallAdd(agent *harness.Agent) bool {
	return agent.CallTool("add", `{"a":2,"b":3}`).GetString(resultTextPath) == "5"
}
