package e2e

import (
	"os"
	"runtime"
	"slices"
	"testing"

	"mcp-connect/internal/auth/credentials"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// A presetFixture has the file store, and the preset configured to use a mock server.
type presetFixture struct {
	*harness.Home
	t       *testing.T
	service *mockserver.Service
}

func newPresetFixture(t *testing.T, opts mockserver.Options, tags ...string) *presetFixture {
	t.Helper()
	opts.RequireLogin = true
	home := harness.New(t, tags...).WithEnv(credentials.StoreVariable + "=file")
	return &presetFixture{Home: home, t: t, service: harness.StartMockServer(t, opts)}
}

func newLoggedInFixture(t *testing.T, opts mockserver.Options) *presetFixture {
	t.Helper()
	fixture := newPresetFixture(t, opts)
	fixture.LogInToShiliu(fixture.service)
	return fixture
}

func (f *presetFixture) withVariables(variables ...string) *presetFixture {
	return &presetFixture{Home: f.WithEnv(variables...), t: f.t, service: f.service}
}

// withoutKeyring returns a copy of the fixture that selects the keyring, which is unavailable.
func (f *presetFixture) withoutKeyring() *presetFixture {
	if runtime.GOOS != "linux" {
		f.t.Skip("only the Linux keyring can be hidden from a process")
	}
	return &presetFixture{Home: f.WithoutEnv(credentials.StoreVariable), t: f.t, service: f.service}
}

// moveLoginToKeyring rewrites the state directory as if the login were stored in the keyring.
func (f *presetFixture) moveLoginToKeyring() {
	f.t.Helper()
	harness.AssertNoError(f.t, os.Rename(f.GetStatePath("credentials"), f.GetStatePath("keyring")))
	for path := range readFileTree(f.t, f.GetStatePath("keyring")) {
		harness.AssertNoError(f.t, os.WriteFile(path, []byte(`{"version":1,"id":"ENTRY","live":true}`), 0o600))
	}
}

func (f *presetFixture) buildCommand(args ...string) []string {
	return harness.BuildShiliuCommand(f.service, slices.Concat(args, []string{"--json"})...)
}

func (f *presetFixture) runShiliu(args ...string) harness.Result {
	f.t.Helper()
	return f.RunCommand(f.buildCommand(args...)...)
}

func (f *presetFixture) beginLogin() harness.JSON {
	f.t.Helper()
	return f.runShiliu("login", "--no-wait").AssertSuccess().ParseStdout()
}

// finishLogin polls until login has succeeded or failed.
func (f *presetFixture) finishLogin(login harness.JSON) harness.Result {
	f.t.Helper()
	return f.RunCommand(append(f.SplitCommandLine(login.GetString("poll_command")), "--wait")...)
}

func (f *presetFixture) approveLogin(login harness.JSON) {
	f.t.Helper()
	harness.AssertNoError(f.t, f.service.ApproveLogin(login.GetString("user_code")))
}

// startBridge starts a bridge to the preset, and initializes it.
func (f *presetFixture) startBridge() *harness.Agent {
	f.t.Helper()
	agent := f.StartAgent(harness.BuildShiliuCommand(f.service, "mcp")...)
	agent.Initialize()
	return agent
}

// runConcurrently starts processCount processes of argv, calls whileRunning, and waits for them.
func (f *presetFixture) runConcurrently(processCount int, argv []string, whileRunning func()) []harness.Result {
	f.t.Helper()
	var processes []*harness.Process
	for range processCount {
		processes = append(processes, f.StartProcess(argv...))
	}
	whileRunning()
	var results []harness.Result
	for _, p := range processes {
		results = append(results, p.Wait())
	}
	return results
}

func (f *presetFixture) waitForRequest(target string) {
	f.t.Helper()
	harness.WaitUntil(f.t, "a request for "+target, func() bool { return f.service.CountRequests(target) > 0 })
}

func (f *presetFixture) assertRequestCount(target string, expected int) {
	f.t.Helper()
	if actual := f.service.CountRequests(target); actual != expected {
		f.t.Errorf("the service got %d requests for %s, expected %d", actual, target, expected)
	}
}

func (f *presetFixture) assertGrantStats(expected mockserver.GrantStats) {
	f.t.Helper()
	if actual := f.service.GetGrantStats(); actual != expected {
		f.t.Errorf("the service's grants are %+v, expected %+v", actual, expected)
	}
}
