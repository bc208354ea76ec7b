//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// newRelativeServer returns a home, and a directory in it whose serve.sh is a local server.
func newRelativeServer(t *testing.T) (home *harness.Home, project string) {
	home = harness.New(t)
	project = filepath.Join(home.Dir, "project")
	url := harness.StartMockServer(t, mockserver.Options{}).GetURL()
	script := fmt.Sprintf("exec %q mcp %s\n", home.NewCommand("mcp-connect").Path, url)
	harness.AssertNoError(t, os.Mkdir(project, 0o700))
	harness.AssertNoError(t, os.WriteFile(filepath.Join(project, "serve.sh"), []byte(script), 0o600))
	return home, project
}

// installFromDirectory installs the server local from directory, and returns the exit code and the report.
func installFromDirectory(home *harness.Home, directory string, args ...string) (int, harness.JSON) {
	command := home.NewCommand(slices.Concat([]string{"mcp-connect", "install", "local", "--json"}, args)...)
	command.Dir = directory
	output, _ := command.Output() // the exit code is returned instead
	return command.ProcessState.ExitCode(), harness.JSON(output)
}

func TestRefusedInstallLeavesNoChange(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		agent, script string
		expectedCode  int
	}{
		"launch fails":      {agent: "claude-code", script: "serve.sh", expectedCode: 3},
		"file is malformed": {agent: "cursor", script: "./serve.sh", expectedCode: 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home, project := newRelativeServer(t)
			// With a preset login, the first server also sets "default".
			preset := harness.StartMockServer(t, mockserver.Options{RequireLogin: true})
			home.WithEnv("MCP_CONNECT_CREDENTIAL_STORE=file").LogInToShiliu(preset)
			harness.AssertNoError(t, os.Mkdir(filepath.Join(home.Dir, ".cursor"), 0o700))
			harness.AssertNoError(t, os.WriteFile(filepath.Join(home.Dir, ".cursor", "mcp.json"), []byte("{"), 0o600))
			// A program in a node_modules directory is copied to bin.
			temporaryDirectory := filepath.Join(home.Dir, "node_modules")
			harness.AssertNoError(t, os.Mkdir(temporaryDirectory, 0o700))
			programPath := filepath.Join(temporaryDirectory, "mcp-connect")
			harness.AssertNoError(t, os.Link(home.NewCommand("mcp-connect").Path, programPath))
			install := func(agent, script string) int {
				command := home.WithoutEnv("PATH").NewCommand(programPath, "install", "local", "-a", agent,
					"--store", "file", "--env", "API_KEY=invented-key", "--", "/bin/sh", script)
				command.Dir = project
				_ = command.Run() // the exit code is returned instead
				return command.ProcessState.ExitCode()
			}
			listChanges := func() (changes []string) {
				for _, name := range []string{"config.json", "bin"} {
					if _, err := os.Stat(home.GetStatePath(name)); err == nil {
						changes = append(changes, name)
					}
				}
				secrets := home.RunCommand("mcp-connect", "secret", "list").AssertSuccess().Stdout
				return append(changes, strings.Fields(secrets)...)
			}

			code := install(test.agent, test.script)
			if changes := listChanges(); code != test.expectedCode || len(changes) > 0 {
				t.Fatalf("exit code is %d with changes %q, expected %d and none", code, changes, test.expectedCode)
			}
			code = install("claude-code", filepath.Join(project, "serve.sh"))
			if changes := listChanges(); code != 0 || len(changes) != 3 {
				t.Fatalf("exit code is %d with changes %q, expected 0 and 3 changes", code, changes)
			}
		})
	}
}

func TestInstallVerifiesEachEntryInItsDirectory(t *testing.T) {
	t.Parallel()
	home, project := newRelativeServer(t)
	code, report := installFromDirectory(home, project, "-a", "cursor,claude-code", "--", "/bin/sh", "./serve.sh")
	actual, expected := report.GetStrings("results", "configuration_state"), []string{"refused", "written"}
	if code != 3 || !slices.Equal(actual, expected) {
		t.Fatalf("exit code is %d with states %q, expected 3 and %q", code, actual, expected)
	}
	if code, report := installFromDirectory(home, home.Dir, "-a", "cursor"); code != 0 {
		t.Errorf("exit code is %d with report %s, expected 0", code, report)
	}
}

func TestUninstallMatchesAURLWhoseKeyIsNowASecret(t *testing.T) {
	t.Parallel()
	home := harness.New(t)
	baseURL := harness.StartMockServer(t, mockserver.Options{}).GetURL() + "/"
	const key = "sk-9fQ2xL7mZp4Rt8Vb3Nc6Yd1Hs5Kw0Ja"
	home.RunCommand("mcp-connect", "add", "db", baseURL+key, "--store", "file").AssertSuccess()
	for entryKey, expectedAction := range map[string]string{key: "removed", key + "x": "not_ours"} {
		text := fmt.Sprintf(`{"mcpServers": {"db": {"command": "mcp-connect", "args": ["mcp", %q]}}}`, baseURL+entryKey)
		harness.AssertNoError(t, os.WriteFile(filepath.Join(home.Dir, ".mcp.json"), []byte(text), 0o600))
		result := home.RunCommand("mcp-connect", "uninstall", "db", "-a", "claude", "--scope", "project", "--json")
		if actual := result.AssertSuccess().ParseStdout().GetString("results.0.action"); actual != expectedAction {
			t.Errorf("action is %q, expected %q", actual, expectedAction)
		}
	}
	for _, name := range []string{"config.json", "journal.db"} {
		if content, err := os.ReadFile(home.GetStatePath(name)); err != nil || strings.Contains(string(content), key) {
			t.Errorf("%s contains the key, or cannot be read: %v", name, err)
		}
	}
}
