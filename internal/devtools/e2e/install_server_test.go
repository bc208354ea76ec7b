package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcp-connect/internal/agents"
	"mcp-connect/internal/devtools/harness"
)

func TestInstallOfSeveralAccountsAtOneURL(t *testing.T) {
	fixture := newInstallFixture(t)
	path := fixture.writeAgentFile("cursor", "{}")
	for _, name := range []string{"second", "third"} {
		assertActions(t, fixture.runJSON("install", fixture.service.GetURL(), "--name", name).AssertSuccess(), "added")
	}
	fixture.runJSON("install", "third", "--scope", "project", "-a", "claude").AssertSuccess()
	assertFields(t, harness.JSON(readFile(t, fixture.getAgentFile("claude", agents.ProjectScope).Path)),
		"mcpServers.third.args.1=third")
	assertActions(t, fixture.runJSON("uninstall", "--all").AssertSuccess(), "absent", "removed", "removed")
	fixture.assertFileContent(path, "{}")
}

func TestInstallOfANewCommand(t *testing.T) {
	fixture := newInstallFixture(t)
	fixture.writeAgentFile("cursor", "{}")
	// A bridge to demo serves as the local server.
	server := []string{"--", fixture.NewCommand("mcp-connect").Path, "mcp", "demo"}
	install := func(args ...string) harness.Result {
		return fixture.RunCommand(append([]string{"mcp-connect", "install", "--json"}, args...)...)
	}
	assertActions(t, install(append([]string{"local", "--env", "LOG_LEVEL=debug"}, server...)...).AssertSuccess(),
		"added")
	assertFields(t, harness.JSON(readFile(t, fixture.GetStatePath("config.json"))),
		"mcpServers.local.env.LOG_LEVEL=debug")
	agent := fixture.startEntry(fixture.getAgentFile("cursor", agents.UserScope), "local")
	assertAddSucceeds(t, agent)
	agent.Wait().AssertSuccess() // after a kill, its server could still write to the home directory
	assertContains(t, install(server...).AssertExitCode(2).ParseStderr().GetString("action"), "NAME -- COMMAND")
	install("local", "stray").AssertExitCode(2)
}

func TestInstallRefusesAServerThatNeedsTheWorkingDirectory(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the server is a shell script")
	}
	fixture := newInstallFixture(t)
	home := t.TempDir()
	script := fmt.Sprintf("exec %q mcp %s\n", fixture.NewCommand("mcp-connect").Path, fixture.service.GetURL())
	harness.AssertNoError(t, os.WriteFile(filepath.Join(fixture.Dir, "serve.sh"), []byte(script), 0o600))
	install := func(name, path string) harness.Result {
		return fixture.RunCommand("mcp-connect", "install", name, "--home", home, "-a", "claude-code", "--", "/bin/sh",
			path)
	}
	assertContains(t, install("relative", "serve.sh").AssertExitCode(3).Stderr, "relative path")
	install("absolute", filepath.Join(fixture.Dir, "serve.sh")).AssertSuccess()
}

func TestInstallAfterImportKeepsToolsDisabled(t *testing.T) {
	fixture := newInstallFixture(t)
	codex := fixture.writeAgentFile("codex",
		fmt.Sprintf("[mcp_servers.demo]\nurl = %q\ndisabled_tools = [\"add\"]\n", fixture.service.GetURL()))
	cline := fixture.writeAgentFile("cline-cli",
		`{"mcpServers": {"demo": {"command": "another", "autoApprove": ["add"]}}}`)
	assertContains(t, fixture.runJSON("install").AssertExitCode(2).ParseStderr().GetString("message"),
		"without the bridge")
	assertContains(t, fixture.RunCommand("mcp-connect", "install", "--force", "--dry-run").AssertSuccess().Stdout,
		"[mcp_servers.demo]")
	messages := fixture.runJSON("install", "demo", "--force").AssertSuccess().ParseStdout().GetString("notes")
	assertContains(t, messages, "In Cline CLI, demo was a different server")
	assertContains(t, readFile(t, codex), `disabled_tools = ["add"]`)
	if strings.Contains(messages, "In Codex") || strings.Contains(readFile(t, cline), "autoApprove") {
		t.Errorf("expected only Cline's entry to be treated as a different server: %s", messages)
	}
}
