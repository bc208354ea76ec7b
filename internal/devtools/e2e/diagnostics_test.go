package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/internal/platform/failpoint"
)

func (f *presetFixture) getLogPath() string {
	return filepath.Join(f.Dir, ".shiliu-ai", "logs", "mcp-diagnostics.jsonl")
}

func TestDiagnosticsReportOnlyChanges(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	agent := fixture.startBridge()
	for range 3 {
		agent.ListTools()
		assertBlocked(t, agent, "login_required", "LOGIN_REQUIRED")
	}
	fixture.LogInToShiliu(fixture.service)
	agent.WaitForMessage(toolListChanged)
	for range 3 {
		agent.ListTools()
		agent.CallTool("fail", `{}`)
	}
	assertFields(t, getConnectionStatus(agent), "diagnostic_path="+fixture.getLogPath(),
		"diagnostic_log_available=true")

	stderr := agent.Wait().AssertSuccess().Stderr
	assertSequence(t, "codes", getFieldOfLines(stderr, "code"), "LOGIN_REQUIRED", "CONNECTION_READY",
		"CONNECTION_CLOSED")
	first, _, _ := strings.Cut(stderr, "\n")
	assertErrorReport(t, harness.JSON(first), "LOGIN_REQUIRED")
	assertFields(t, harness.JSON(first), "schema_version=1", "component=shiliu_mcp", "fatal=false", "exit_code=null")
	if log := readFile(t, fixture.getLogPath()); log != stderr {
		t.Errorf("the log has\n%s\nand stderr had\n%s", log, stderr)
	}
}

func TestManyBridgesRotateTheLogOnce(t *testing.T) {
	t.Parallel()
	const bridges = 8
	fixture := newPresetFixture(t, mockserver.Options{})
	nearlyFull := strings.Repeat("{}\n", (512<<10-1500)/3)
	writeFixture(t, fixture.getLogPath(), nearlyFull)
	writeFixture(t, fixture.getLogPath()+".1", "the earlier backup\n")
	for _, result := range fixture.runConcurrently(bridges, fixture.buildCommand("mcp"), func() {}) {
		result.AssertSuccess()
	}

	backup, log := readFile(t, fixture.getLogPath()+".1"), readFile(t, fixture.getLogPath())
	added, kept := strings.CutPrefix(backup+log, nearlyFull)
	if !kept || len(backup) > 512<<10 {
		t.Fatalf("the backup has %d bytes, and the log %d", len(backup), len(log))
	}
	assertSequence(t, "codes", getFieldOfLines(added, "code"),
		strings.Fields(strings.Repeat("CONNECTION_CLOSED ", bridges))...)
}

func TestUnwritableLogDoesNotFailCommands(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	writeFixture(t, filepath.Dir(fixture.getLogPath()), "a file instead of the log directory")
	agent := fixture.startBridge()
	assertAddSucceeds(t, agent)
	assertFields(t, getConnectionStatus(agent), "status=ready", "diagnostic_log_available=false")
	assertContains(t, agent.Wait().AssertSuccess().Stderr, "CONNECTION_READY")
}

func TestFatalDiagnosticsOmitUserInput(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	for code, argv := range map[string][]string{
		"CONNECTION_NOT_FOUND": {"mcp-connect", "mcp", "canary"},
		"CONFIG_INVALID":       {"mcp-connect", "mcp", fixture.service.GetURL(), "--canary"},
	} {
		result := fixture.RunCommand(argv...).AssertExitCode(2)
		assertErrorReport(t, result.ParseStderr(), code)
		assertFields(t, result.ParseStderr(), "fatal=true", "exit_code=2")
		assertContains(t, readFile(t, fixture.GetStatePath("logs", "mcp-diagnostics.jsonl")), result.Stderr)
		if result.Stdout != "" || strings.Contains(result.Stderr, "canary") {
			t.Errorf("expected empty stdout and no user input on stderr: %s", result)
		}
	}
}

func TestPresetLogsAnInvalidFlagToTheStatusLog(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	flags := harness.BuildShiliuCommand(fixture.service, "--unknown")[1:]
	for _, command := range [][]string{{"shiliu", "mcp"}, {"mcp-connect", "mcp", "shiliu"}} {
		assertFields(t, fixture.RunCommand(append(command, flags...)...).AssertExitCode(2).ParseStderr(),
			"component=shiliu_mcp", "diagnostic_path="+fixture.getLogPath())
	}
}

func TestPanicExitsWithFour(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{}, "failpoints").
		withVariables(failpoint.KillVariable + "=panic:login/requested/before-effect#1")
	const frame = "mcp-connect/internal/platform/failpoint.MarkPoint ("
	failure := fixture.runShiliu("login").AssertExitCode(4).ParseStderr()
	assertErrorReport(t, failure, "INTERNAL_ERROR")
	assertContains(t, failure.GetString("stack.0"), frame)
	assertContains(t,
		fixture.RunCommand(slices.DeleteFunc(fixture.buildCommand("login"),
			func(arg string) bool { return arg == "--json" })...).Stderr, frame)

	agent := fixture.startBridge()
	agent.SendRequest("tools/call", `{"name":"shiliu_login"}`)
	agent.Wait().AssertExitCode(4)
	assertContains(t, readFile(t, fixture.getLogPath()),
		`"code":"INTERNAL_ERROR","stage":"process","fatal":true,"exit_code":4`)
	assertContains(t, readFile(t, fixture.getLogPath()), `"stack":["`+frame)
	output := fixture.GetAllOutput()
	if strings.Contains(output, "goroutine") || strings.Contains(output, "before-effect") {
		t.Errorf("the raw panic was printed:\n%s", output)
	}
}
