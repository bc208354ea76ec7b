//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"testing"

	"mcp-connect/internal/auth/shiliu"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestDoctorReportsHandshakeAndConnectionSeparately(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	assertFields(t, fixture.runShiliu("doctor", "--dry-run").AssertSuccess().ParseStdout(), "status=runtime_healthy",
		"skill.installations=[]")
	assertFields(t, fixture.runShiliu("doctor", "--standard-only", "--prepare", "--transport", "stdio").
		AssertSuccess().ParseStdout(),
		"status=stdio_launch_verified", "preparation.state=not_needed", "stdio_launch.tool_count=3",
		"stdio_launch.bootstrap_tool_count=3", "stdio_launch.business_tool_count=0",
		"stdio_launch.remote_connected=false", "stdio_launch.login_state=login_required")

	fixture.LogInToShiliu(fixture.service)
	assertFields(t, fixture.runShiliu("doctor").AssertSuccess().ParseStdout(), "stdio_launch.remote_connected=true",
		"stdio_launch.bootstrap_tool_count=3",
		"stdio_launch.business_tool_count="+fixture.runShiliu("tools").ParseStdout().GetString("count"))

	fixture.service.FailRequests(mockserver.MCPPath, http.StatusServiceUnavailable, mockserver.Always)
	assertFields(t, fixture.runShiliu("doctor").AssertExitCode(6).ParseStdout(), "status=stdio_launch_verified",
		"stdio_launch.remote_connected=false", "stdio_launch.business_tool_count=0",
		"stdio_launch.error_code=REMOTE_UNAVAILABLE")
}

func TestDoctorReportsAnUnusableKeyring(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{}).withoutKeyring()
	store := fixture.runShiliu("doctor").AssertSuccess().ParseStdout().GetJSON("credential_store")
	assertFields(t, store, "store=keyring", "status=unavailable")
	assertErrorReport(t, store.GetJSON("error"), "CREDENTIAL_UNAVAILABLE")
}

func TestDoctorTestsThePresetsNpxEntry(t *testing.T) {
	fixture := newDoctorFixture(t)
	service := harness.StartMockServer(t, mockserver.Options{RequireLogin: true})
	runDoctor := func(args ...string) harness.Result {
		return fixture.RunCommand(harness.BuildShiliuCommand(service,
			append([]string{"doctor", "--json"}, args...)...)...)
	}
	paths := []string{"--node-path", fixture.NodePath, "--npm-cache", fixture.CacheDir, "--prepare"}
	report := runDoctor(paths...).AssertSuccess().ParseStdout()
	assertFields(t, report, "validation_scope=current_terminal")
	assertContains(t, report.GetString("warnings.0"), "not tested")

	file := fixture.writeAgentConfig(fmt.Sprintf(`"other": {"command": "no-such-program"}, `+
		`"shiliu_mcp": {"command": "npx", "args": ["-y", %q, "mcp"]}`, shiliu.Preset.Package))
	assertFields(t, runDoctor(append(paths, "--launch-file", file)...).AssertSuccess().ParseStdout(),
		"preparation.state=prepared", "validation_scope=specified_launch_context",
		"stdio_launch.child_runtime.node_version=v22.0.0")
	assertFields(t, runDoctor("--standard-only", "--prepare").AssertSuccess().ParseStdout(), "launch_file="+file,
		"installation.exists=true")
	assertSequence(t, "the pinned program's rows",
		runDoctor("--all").AssertSuccess().ParseStdout().GetStrings("results", "entry_name"), "", "shiliu_mcp")
}

func TestDoctorChecksAllServersAndAgents(t *testing.T) {
	fixture := newDoctorFixture(t)
	open := harness.StartMockServer(t, mockserver.Options{})
	protected := harness.StartMockServer(t, mockserver.Options{RequireLogin: true})
	fixture.WriteConfig(map[string]config.Entry{
		"docs":   {URL: open.GetURL()},
		"keyed":  {URL: protected.GetURL(), Headers: map[string]string{"Authorization": "Bearer ${TOKEN}"}},
		"memory": {Command: "npx", Args: []string{"-y", "@acme/memory"}},
		"unset":  {URL: "${NOT_SET}"},
	})
	fixture.writeAgentConfig(`"twin": {"command": "npx", "args": ["-y", "@acme/memory"]},
		"stale": {"command": "mcp-connect", "args": ["mcp", "removed"]},
		"direct": {"url": ` + strconv.Quote(open.GetURL()+"?key="+doctorToken) + `},
		"guarded": {"url": ` + strconv.Quote(protected.GetURL()) + `},
		"off": {"command": "no-such-program", "disabled": true}`)
	writeFixture(t, filepath.Join(fixture.Dir, ".codex", "config.toml"), "[mcp_servers\n")
	writeFixture(t, filepath.Join(fixture.Dir, ".mcp.json"),
		`{"mcpServers": {"untrusted": {"command": "no-such-program"}}}`)

	report := fixture.runDoctor("--all").AssertExitCode(5).ParseStdout()
	actual := map[string]harness.JSON{}
	for i := range report.GetStrings("results", "status") {
		row := report.GetJSON("results." + strconv.Itoa(i))
		actual[row.GetString("agent")+"/"+row.GetString("server")] = row
	}
	for name, expected := range map[string][]string{
		"/docs":                 {"status=stdio_launch_verified", "stdio_launch.remote_connected=true"},
		"/keyed":                {"status=stdio_launch_verified", "stdio_launch.error_code=AUTH_EXPIRED"},
		"/memory":               {"status=stdio_launch_verified"},
		"/unset":                {"status=stdio_launch_failed", "stdio_launch.error_code=CONFIG_INVALID"},
		"codex/":                {"status=stdio_launch_failed", "stdio_launch.error_code=CONFIG_INVALID"},
		"cursor/twin":           {"status=stdio_launch_verified"},
		"cursor/stale":          {"stdio_launch.error_code=CONNECTION_NOT_FOUND", "stdio_launch.process_exit_code=2"},
		"cursor/direct":         {"transport=http", "stdio_launch.remote_connected=true"},
		"cursor/guarded":        {"stdio_launch.login_state=login_required"},
		"cursor/off":            {"status=skipped"},
		"claude-code/untrusted": {"status=skipped"},
	} {
		assertFields(t, actual[name], expected...)
	}
	assertContains(t, fixture.RunCommand("mcp-connect", "doctor", "--all").Stdout, "failed: CONNECTION_NOT_FOUND")
	fixture.assertNoSecret()
}
