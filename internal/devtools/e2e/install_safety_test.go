package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcp-connect/internal/agents"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// formatAgentConfig returns an agent's config with one remote server, db.
func formatAgentConfig(url, key string) string {
	return fmt.Sprintf(`{"mcpServers": {"db": {"url": %q, "headers": {"X-Api-Key": %q}}}}`, url, key)
}

func TestInstallAllReplacesOnlyTheSameServer(t *testing.T) {
	fixture := newInstallFixture(t)
	fixture.WriteConfig(map[string]config.Entry{})
	url := fixture.service.GetURL()
	fixture.writeAgentFile("claude-code", formatAgentConfig(url, "admin-key"))
	refused := map[string]string{
		"cursor":   formatAgentConfig(url+"/staging", "admin-key"),
		"windsurf": formatAgentConfig(url, "read-only-key"),
		"claude-desktop": fmt.Sprintf(`{"mcpServers": {"db": {"command": "npx", "args": ["mcp-remote", %q,
			"--header", "X-Api-Key: admin-key", "--ignore-tool", "add"]}}}`, url),
	}
	for agent, text := range refused {
		fixture.writeAgentFile(agent, text)
	}
	fixture.runJSON("import", "--agent", "claude-code", "--store", "file").AssertSuccess()

	report := fixture.runJSON("install", "--all", "--force").AssertExitCode(2).ParseStdout()
	assertFields(t, report, "status=partial", "results.0.agent=claude-code", "results.0.action=replaced")
	for agent, text := range refused {
		fixture.assertFileContent(fixture.getAgentFile(agent, agents.UserScope).Path, text)
	}
	assertActions(t, fixture.runJSON("install", "db", "--agent", "cursor", "--force").AssertSuccess(), "replaced")
}

func TestImportKeepsTheToolsThatMCPRemoteIgnores(t *testing.T) {
	fixture := newInstallFixture(t)
	fixture.writeAgentFile("cursor", fmt.Sprintf(
		`{"mcpServers": {"db": {"command": "npx", "args": ["mcp-remote", %q, "--ignore-tool", "ad*"]}}}`,
		fixture.service.GetURL()))
	fixture.runJSON("import").AssertSuccess()
	assertFields(t, harness.JSON(readFile(t, fixture.GetStatePath("config.json"))), "mcpServers.db.blockedTools.0=ad*")
	assertActions(t, fixture.runJSON("install", "--all", "--force").AssertSuccess(), "replaced", "added")
}

func TestConcurrentImportsKeepEachKeyWithItsURL(t *testing.T) {
	t.Parallel()
	for range 3 {
		home := harness.New(t)
		var processes []*harness.Process
		for index := range 6 {
			path := filepath.Join(home.Dir, fmt.Sprint(index, ".json"))
			writeFixture(t, path,
				formatAgentConfig(fmt.Sprint("https://db.invalid/", index), fmt.Sprint("key-", index)))
			processes = append(processes, home.StartProcess("mcp-connect", "import", path, "--store", "file", "--json"))
		}
		var states []string
		for _, process := range processes {
			states = append(states, process.Wait().ParseStdout().GetString("results.0.state"))
		}
		// name_clash is detected before any write, whereas a refusal would follow the storing of the key.
		winner := slices.Index(states, "imported")
		if strings.Count(strings.Join(states, " "), "name_clash") != len(states)-1 {
			t.Fatalf("states are %q, expected one imported and name_clash for the rest", states)
		}
		repeated := home.RunCommand("mcp-connect", "import", fmt.Sprint(winner, ".json"), "--json")
		assertFields(t, repeated.AssertSuccess().ParseStdout(), "results.0.state=unchanged")
	}
}

func TestInstallAllWithNoServerInstallsNothing(t *testing.T) {
	fixture := newInstallFixture(t)
	fixture.WriteConfig(map[string]config.Entry{})
	fixture.writeAgentFile("cursor", "{}")
	assertContains(t, fixture.runJSON("install", "--all", "--dry-run").
		AssertExitCode(2).ParseStderr().GetString("message"), "no server is configured")
}

func TestInstallSkipsADisabledServer(t *testing.T) {
	fixture := newInstallFixture(t)
	retired := config.Entry{URL: fixture.service.GetURL() + "/retired", Disabled: true}
	fixture.WriteConfig(map[string]config.Entry{"demo": {URL: fixture.service.GetURL()}, "retired": retired})
	path := fixture.writeAgentFile("cursor", "{}")
	assertActions(t, fixture.runJSON("install", "--all").AssertSuccess(), "added")
	for _, args := range [][]string{{"install", "retired"}, {"install", retired.URL, "--name", "retired"}} {
		result := fixture.runJSON(args...)
		assertContains(t, result.ParseStderr().GetString("message"), "disabled")
	}
	if strings.Contains(readFile(t, path), "retired") {
		t.Errorf("%s has the disabled server", path)
	}
}

func TestDesktopAgentGetsTheDirectoryOfTheInstall(t *testing.T) {
	fixture := newInstallFixture(t)
	project := filepath.Join(fixture.Dir, "project")
	// A bridge with a relative --config is a local server whose tools depend on the directory.
	writeFixture(t, filepath.Join(fixture.Dir, "inner.json"),
		fmt.Sprintf(`{"mcpServers": {"inner": {"url": %q}}}`,
			harness.StartMockServer(t, mockserver.Options{RequireLogin: true}).GetURL()))
	writeFixture(t, filepath.Join(project, "inner.json"),
		fmt.Sprintf(`{"mcpServers": {"inner": {"url": %q}}}`, fixture.service.GetURL()))
	install := fixture.NewCommand("mcp-connect", "install", "local", "-a", "claude-desktop,claude-code", "--",
		fixture.NewCommand("mcp-connect").Path, "mcp", "inner", "--config", "inner.json")
	install.Dir = project
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	// From another directory.
	assertActions(t, fixture.runJSON("install", "local", "-a", "claude-desktop").AssertSuccess(), "unchanged")
	agent := fixture.startEntry(fixture.getAgentFile("claude-desktop", agents.UserScope), "local")
	assertAddSucceeds(t, agent)
	agent.Wait().AssertSuccess()
	entry, _ := fixture.getAgentFile("claude-code", agents.UserScope).FindEntry("local")
	if slices.Contains(entry.Args, "--cwd") {
		t.Errorf("Claude Code's entry has args %q, expected it to follow the open project", entry.Args)
	}

	harness.AssertNoError(t, os.RemoveAll(project))
	assertContains(t, fixture.RunCommand("mcp-connect", "mcp", "local", "--cwd", project).AssertExitCode(2).Stderr,
		"CONFIG_INVALID")
}

func TestFirstServerKeepsTheLoggedInPresetAsDefault(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{RequireLogin: true})
	url := harness.StartMockServer(t, mockserver.Options{}).GetURL()
	for _, args := range [][]string{{"add", "db", url}, {"install", url, "-a", "cursor"}, {"import", "agent.json"}} {
		for _, hasLogin := range []bool{true, false} {
			home := harness.New(t)
			expected := ""
			writeFixture(t, filepath.Join(home.Dir, "agent.json"),
				fmt.Sprintf(`{"mcpServers": {"db": {"url": %q}}}`, url))
			if hasLogin {
				home.LogInToShiliu(service, "--store", "file")
				expected = "shiliu"
			}
			result := home.RunCommand(append([]string{"mcp-connect"}, args...)...).AssertSuccess()
			file, err := config.LoadFile(home.GetStatePath("config.json"), true)
			harness.AssertNoError(t, err)
			if file.Default != expected || strings.Contains(result.Stderr, `"default"`) != hasLogin {
				t.Errorf("default is %q, expected %q, after %s", file.Default, expected, result)
			}
		}
	}
}
