//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcp-connect/internal/auth/credentials"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/npx"
)

const doctorToken = "s3cret-of-the-doctor-test"

// A doctorFixture has the file store, and the npx server "memory", not downloaded yet.
type doctorFixture struct {
	harness.FakeNpm
	t *testing.T
}

func newDoctorFixture(t *testing.T) doctorFixture {
	t.Parallel()
	fixture := doctorFixture{
		harness.New(t).WithEnv(credentials.StoreVariable+"=file", "TOKEN="+doctorToken).InstallFakeNpm(), t,
	}
	fixture.WriteConfig(map[string]config.Entry{"memory": {Command: "npx", Args: []string{"-y", "@acme/memory"}}})
	return fixture
}

func buildDoctorCommand(args ...string) []string {
	return append([]string{"mcp-connect", "doctor", "--json"}, args...)
}

func (f doctorFixture) runDoctor(args ...string) harness.Result {
	f.t.Helper()
	return f.RunCommand(buildDoctorCommand(args...)...)
}

// writeAgentConfig writes entries to Cursor's config file, and returns its path.
func (f doctorFixture) writeAgentConfig(entries string) string {
	path := filepath.Join(f.Dir, ".cursor", "mcp.json")
	writeFixture(f.t, path, `{"mcpServers": {`+entries+`}}`)
	return path
}

func (f doctorFixture) assertNoSecret() {
	f.t.Helper()
	locations := readFileTree(f.t, f.GetStatePath())
	locations["the output"] = f.GetAllOutput()
	for location, content := range locations {
		if strings.Contains(content, doctorToken) {
			f.t.Errorf("%s contains doctorToken", location)
		}
	}
}

var missingDependencyFields = []string{
	"runtime.reason=DEPENDENCY_INCOMPLETE", "runtime.missing_module=dep",
	"runtime.original_error_code=MODULE_NOT_FOUND",
}

func TestDoctorPreparesAndVerifies(t *testing.T) {
	fixture := newDoctorFixture(t)
	report := fixture.runDoctor("--prepare").AssertSuccess().ParseStdout()
	assertFields(t, report, "status=stdio_launch_verified", "validation_scope=current_terminal",
		"preparation.state=prepared", "runtime.reason=RUNTIME_READY",
		"installation.cache_entry="+harness.FindNpxEntry(t, fixture.CacheDir, "@acme/memory"),
		"installation.installed_version=1.0.0", "stdio_launch.business_tool_count=1",
		"stdio_launch.bootstrap_tool_count=0", "stdio_launch.child_runtime.node_path="+fixture.NodePath,
		"stdio_launch.error_code=", "credential_store.status=ok", "journal.status=ok", "skill.status=not_installed")
	assertContains(t, fixture.RunCommand("mcp-connect", "doctor").AssertSuccess().Stdout, "connected, 1 tool")
}

func TestDoctorReportsCauseAndAction(t *testing.T) {
	fixture := newDoctorFixture(t)
	fixture.InstallBrokenPackage("@acme/memory")
	report := fixture.runDoctor().AssertExitCode(3).ParseStdout()
	assertFields(t, report, missingDependencyFields...)
	assertFields(t, report, "status=stdio_launch_failed", "next_command=mcp-connect repair memory",
		"stdio_launch.error_code=RUNTIME_UNAVAILABLE", "stdio_launch.error_stage=mcp_start",
		"stdio_launch.process_exit_code=7")
	assertContains(t, fixture.RunCommand("mcp-connect", "doctor").AssertExitCode(3).Stderr,
		"Next: run `mcp-connect repair memory`")
	fixture.assertNoSecret()
	assertContains(t, fixture.runDoctor("--server-stderr").Stderr, "token ...")
	fixture.assertNoSecret()

	fixture.RunCommand(fixture.SplitCommandLine(report.GetString("next_command"))...).AssertSuccess()
	fixture.runDoctor().AssertSuccess()
}

func TestEveryCommandReportsTheDiagnosis(t *testing.T) {
	fixture := newDoctorFixture(t)
	fixture.InstallBrokenPackage("@acme/memory")
	agent := fixture.StartAgent("mcp-connect", "mcp", "memory")
	agent.Initialize()
	agent.ListTools()
	for _, failure := range []harness.JSON{
		agent.CallTool("memory_connection_status", "{}").GetJSON("result.structuredContent"),
		agent.CallTool("remember", "{}").GetJSON("result.structuredContent"),
		fixture.RunCommand("mcp-connect", "tools", "--json").AssertExitCode(3).ParseStderr(),
		fixture.RunCommand("mcp-connect", "status", "--json").AssertExitCode(3).ParseStderr(),
		fixture.RunCommand("mcp-connect", "call", "remember", "--json").AssertExitCode(3).ParseStderr(),
	} {
		assertFields(t, failure, missingDependencyFields...)
		assertFields(t, failure, "code=RUNTIME_UNAVAILABLE", "process_exit_code=7",
			"action=run `mcp-connect repair memory`")
	}
	fixture.assertNoSecret()
}

// The server needs TOKEN, which is set in the terminal but not in the agent's environment.
func TestInstallForAnUnknownAgentReportsTheDiagnosis(t *testing.T) {
	fixture := newDoctorFixture(t)
	fixture.WriteConfig(map[string]config.Entry{
		"memory": {Command: "/bin/sh", Args: []string{"-c", `test "$TOKEN" && exec npx -y @acme/memory; exit 9`}},
	})
	result := fixture.RunCommand("mcp-connect", "install", "--agent", "other", "--json").
		AssertExitCode(3).ParseStdout().GetJSON("results.0")
	assertFields(t, result, "configuration_state=generated_only", "runtime_state=stdio_launch_failed",
		"process_exit_code=9", "runtime.reason=RUNTIME_LOAD_FAILED")
}

func TestDoctorDistinguishesFailures(t *testing.T) {
	fixture := newDoctorFixture(t)
	script := func(text string) config.Entry { return config.Entry{Command: "/bin/sh", Args: []string{"-c", text}} }
	refusal := `while read line; do n=$((n+1)); ` +
		`echo '{"jsonrpc":"2.0","id":'$n',"error":{"code":-32600,"message":"no"}}'; done`
	for _, c := range []struct {
		entry                  config.Entry
		reason, exitCode, flag string
	}{
		{config.Entry{Command: "no-such-program"}, "COMMAND_NOT_FOUND", "null", ""},
		{config.Entry{Command: fixture.NpmCLIPath}, "COMMAND_NOT_EXECUTABLE", "null", ""},
		{config.Entry{Command: "npx", Cwd: "nowhere"}, "FOLDER_NOT_FOUND", "null", ""},
		{script(`echo "  code: 'ERR_DLOPEN_FAILED'" >&2; exit 1`), "NATIVE_DEPENDENCY_UNAVAILABLE", "1", ""},
		{script(`echo "node: bad option: --new" >&2; exit 9`), "NODE_VERSION_UNSUPPORTED", "9", ""},
		{script(`echo "bad key $TOKEN" >&2; exit 4`), "RUNTIME_LOAD_FAILED", "4", " --server-stderr"},
		{script(`kill -9 $$`), "PROCESS_KILLED", "null", " --server-stderr"},
		{script(refusal), "HANDSHAKE_FAILED", "null", " --server-stderr"},
	} {
		fixture.WriteConfig(map[string]config.Entry{"odd": c.entry})
		assertFields(t, fixture.runDoctor().AssertExitCode(3).ParseStdout(), "status=stdio_launch_failed",
			"runtime.reason="+c.reason, "stdio_launch.process_exit_code="+c.exitCode,
			"next_command=mcp-connect doctor odd"+c.flag)
	}
	fixture.assertNoSecret()
}

func TestDoctorReportsAFailedDownload(t *testing.T) {
	fixture := newDoctorFixture(t)
	assertFields(t, fixture.WithEnv("FAKE_NPM=offline").RunCommand(buildDoctorCommand("--prepare")...).
		AssertExitCode(3).ParseStdout(), "preparation.state=failed",
		"runtime.reason=NETWORK_UNAVAILABLE", "stdio_launch.attempted=false", "stdio_launch.error_stage=runtime_load",
		"next_command=mcp-connect doctor memory --prepare")
	fixture.assertNoSecret()
}

// A leftover temporary directory does not prevent start-up, but would fail the next upgrade.
func TestDoctorWarnsOfLatentCacheCorruption(t *testing.T) {
	fixture := newDoctorFixture(t)
	entry := fixture.runDoctor().AssertSuccess().ParseStdout().GetString("installation.cache_entry")
	harness.AssertNoError(t, os.Mkdir(filepath.Join(entry, "node_modules", ".dep-AbCd1234"), 0o700))
	assertFields(t, fixture.runDoctor().AssertSuccess().ParseStdout(), "status=stdio_launch_verified",
		"runtime.reason=CACHE_RENAME_BLOCKED", "installation.problems.0.name=node_modules/.dep-AbCd1234",
		"next_command=mcp-connect repair memory")
}

func TestDoctorDoesNotInterfereWithARepair(t *testing.T) {
	fixture := newDoctorFixture(t)
	lock, err := npx.CacheEntry(fixture.InstallBrokenPackage("@acme/memory")).AcquireLock()
	harness.AssertNoError(t, err)
	defer lock.Release()
	assertFields(t, fixture.runDoctor().AssertExitCode(3).ParseStdout(), "runtime.reason=REPAIR_IN_PROGRESS",
		"stdio_launch.attempted=false")
}

func TestDoctorDryRunStartsAndWritesNothing(t *testing.T) {
	fixture := newDoctorFixture(t)
	fixture.writeAgentConfig(`"marker": {"command": "/bin/sh", "args": ["-c", ": >started"]}`)
	runDryRun := func(exit int, args ...string) harness.JSON {
		t.Helper()
		before := harness.HashDirectory(t, fixture.Dir)
		report := fixture.runDoctor(append(args, "--dry-run", "--prepare")...).AssertExitCode(exit).ParseStdout()
		if harness.HashDirectory(t, fixture.Dir) != before {
			t.Errorf("a dry run with %q changed the home directory", args)
		}
		return report
	}
	assertFields(t, runDryRun(0), "status=runtime_healthy", "installation.exists=false", "stdio_launch.attempted=false",
		"credential_store.status=not_checked")
	assertFields(t, runDryRun(0, "--all"), "results.1.entry_name=marker", "results.1.status=runtime_healthy")

	fixture.InstallBrokenPackage("@acme/memory")
	writeFixture(t, fixture.GetStatePath("journal.db"), strings.Repeat("no journal ", 4096))
	assertFields(t, runDryRun(3), "status=runtime_attention_required", "runtime.missing_module=dep",
		"next_command=mcp-connect repair memory", "journal.status=unreadable", "skill.status=state_unreadable")
}

func TestDoctorTestsExactlyTheNamedLaunch(t *testing.T) {
	fixture := newDoctorFixture(t)
	fixture.runDoctor().AssertSuccess()
	agentCache := filepath.Join(fixture.Dir, "客户端 cache")
	fixture.WithEnv("npm_config_cache="+agentCache, "FAKE_NPM=incomplete").
		RunCommand(fixture.NpxPath, "--package=@acme/memory").AssertSuccess()
	file := fixture.writeAgentConfig(`"memory": {"command": "npx", "args": ["-y", "@acme/memory"]}`)

	flags := []string{
		"--launch-file", file, "--node-path", fixture.NodePath, "--npm-cli", fixture.NpmCLIPath, "--npm-cache",
		agentCache,
	}
	report := fixture.runDoctor(flags...).AssertExitCode(3).ParseStdout()
	assertFields(t, report, missingDependencyFields...)
	assertFields(t, report, "validation_scope=specified_launch_context", "candidates.0.command="+fixture.NodePath,
		"candidates.1=",
		"installation.cache_entry="+harness.FindNpxEntry(t, agentCache, "@acme/memory"))
	assertSequence(t, "the next command", fixture.SplitCommandLine(report.GetString("next_command")),
		slices.Concat([]string{"mcp-connect", "repair", "memory"}, flags)...)

	// An entry that sets PATH cannot use the npx on the terminal's PATH.
	assertFields(t, fixture.runDoctor("--launch-file", file).AssertSuccess().ParseStdout(),
		"candidates.1.command="+fixture.NpxPath)
	assertFields(t, fixture.runDoctor("--launch-file", file, "--standard-only").AssertSuccess().ParseStdout(),
		"candidates.0.command="+fixture.NpxPath, "candidates.1=")
	fixture.writeAgentConfig(`"memory": {"command": "npx", "args": ["-y", "@acme/memory"], ` +
		`"env": {"PATH": "/nowhere"}}`)
	assertFields(t, fixture.runDoctor("--launch-file", file).AssertExitCode(3).ParseStdout(),
		"runtime.reason=COMMAND_NOT_FOUND")
}

func TestDoctorChecksTheUpstreamOfABridgeWithACachedList(t *testing.T) {
	fixture := newDoctorFixture(t)
	fixture.RunCommand("mcp-connect", "tools").AssertSuccess()
	file := fixture.writeAgentConfig(`"notes": {"command": "mcp-connect", "args": ["mcp", "memory"], ` +
		`"env": {"FAKE_NPM": "bad-release"}}`)
	report := fixture.runDoctor("memory", "--launch-file", file).AssertExitCode(3).ParseStdout()
	assertFields(t, report, missingDependencyFields...)
	assertFields(t, report, "stdio_launch.process_exit_code=7", "installation.exists=true")
	fixture.assertNoSecret()
	assertContains(t, fixture.runDoctor("memory", "--launch-file", file, "--server-stderr").Stderr, "token ...")
	fixture.assertNoSecret()
}

func TestDoctorRefusesBadArguments(t *testing.T) {
	fixture := newDoctorFixture(t)
	for _, args := range [][]string{
		{"--all", "memory"}, {"--all", "--node-path", "nowhere"}, {"--npm-cli", fixture.NodePath},
		{"--launch-file", "nowhere.json"}, {"--transport", "http"},
	} {
		assertErrorReport(t, fixture.runDoctor(args...).AssertExitCode(2).ParseStderr(), "CONFIG_INVALID")
	}
	assertErrorReport(t, fixture.runDoctor("nobody").AssertExitCode(2).ParseStderr(), "CONNECTION_NOT_FOUND")
}

func TestDoctorFindsInterruptedRunsAndUnregisteredSkills(t *testing.T) {
	fixture := newDoctorFixture(t)
	entry := fixture.InstallBrokenPackage("@acme/memory")
	gatePath := filepath.Join(fixture.Dir, "gate")
	repair := fixture.WithEnv("FAKE_NPM_GATE="+gatePath).StartProcess("mcp-connect", "repair")
	harness.WaitUntil(t, "npm to start", func() bool { _, err := os.Stat(gatePath); return err == nil })
	repair.Kill()
	harness.AssertNoError(t, os.Remove(gatePath))
	harness.AssertNoError(t, npx.CacheEntry(entry).WaitForRepair(t.Context()))
	unregisteredPath := filepath.Join(fixture.Dir, ".claude", "skills", "shiliu-ai-mcp")
	writeFixture(t, filepath.Join(unregisteredPath, "SKILL.md"),
		fmt.Sprintf("---\nname: %s\n---\n", filepath.Base(unregisteredPath)))

	report := fixture.runDoctor("--dry-run").ParseStdout()
	assertFields(t, report, "journal.status=interrupted_runs", "journal.interrupted_runs.0.flow=repair",
		"skill.status=registration_required", "skill.installations.0.installPath="+unregisteredPath,
		"skill.installations.0.registered=false", "skill.installations.0.registration.command.2=install")
	fixture.RunCommand(fixture.SplitCommandLine(report.GetString("journal.interrupted_runs.0.next_command"))...).
		AssertSuccess()
	assertFields(t, fixture.runDoctor().AssertSuccess().ParseStdout(), "journal.status=ok")
}
