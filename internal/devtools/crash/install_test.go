//go:build crash

package crash

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/internal/platform/failpoint"
)

const agentConfig = "# mine\nmodel = \"m\"\n"

var _ = registerScenarios(
	scenario{
		name: "install",
		setUp: func(t *testing.T, home *harness.Home) script {
			return newInstallScript(t, home, agentConfig, "install")
		},
		expectedSnapshot: "installed",
	},
	scenario{
		name: "uninstall",
		setUp: func(t *testing.T, home *harness.Home) script {
			return newInstallScript(t, home, agentConfig, "uninstall")
		},
		expectedSnapshot: "unchanged",
	},
	scenario{
		name: "uninstall-of-a-new-file",
		setUp: func(t *testing.T, home *harness.Home) script {
			return newInstallScript(t, home, "", "uninstall")
		},
		expectedSnapshot: "no directory",
	},
)

// newInstallScript runs subcommand on a Codex config that contains text. If text is empty, the config does
// not exist before the install.
func newInstallScript(t *testing.T, home *harness.Home, text, subcommand string) script {
	home.WriteConfig(map[string]config.Entry{"demo": {URL: harness.StartMockServer(t, mockserver.Options{}).GetURL()}})
	path := filepath.Join(home.Dir, ".codex", "config.toml")
	if text != "" {
		harness.AssertNoError(t, os.Mkdir(filepath.Dir(path), 0o700))
		harness.AssertNoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	buildArgv := func(subcommand string) []string {
		return []string{"mcp-connect", subcommand, "--agent", "codex", "--json"}
	}
	if subcommand == "uninstall" {
		home.RunCommand(buildArgv("install")...).AssertSuccess()
	}
	takeSnapshot := func() string {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return "no directory"
		}
		actual, _ := os.ReadFile(path)
		entry, hasOriginalText := strings.CutPrefix(string(actual), text)
		switch {
		case hasOriginalText && entry == "":
			return "unchanged"
		case hasOriginalText && strings.Count(entry, "[mcp_servers.demo]") == 1 &&
			strings.HasSuffix(entry, "\"no_proxy\"]\n"):
			return "installed"
		}
		return fmt.Sprintf("neither old nor new: %q", actual)
	}
	return script{
		commands: []command{{argv: buildArgv(subcommand)}},
		snapshot: takeSnapshot,
	}
}

// The sweep checks the config only after recovery, but an agent may read it at any time.
func TestKilledInstallLeavesValidConfig(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios {
		if s.name != "install" && s.name != "uninstall" {
			continue
		}
		for _, kill := range s.runClean(t).killPoints {
			t.Run(s.name+","+strings.ReplaceAll(kill.failpoint, "/", "."), func(t *testing.T) {
				t.Parallel()
				home := harness.New(t, "failpoints")
				script := s.setUp(t, home)
				result := script.commands[0].runIn(home.WithEnv(failpoint.KillVariable + "=" + kill.failpoint))
				if result.ExitCode == 0 {
					t.Fatalf("not killed: %s", result)
				}
				if actual := script.snapshot(); actual != "installed" && actual != "unchanged" {
					t.Errorf("config is %s, expected installed or unchanged", actual)
				}
			})
		}
	}
}
