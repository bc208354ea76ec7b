//go:build crash

package crash

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mcp-connect/internal/app/state"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/internal/platform/failpoint"
)

func assertConfiguredServers(t *testing.T, home *harness.Home, expected ...string) {
	t.Helper()
	file, err := config.LoadFile(home.GetStatePath("config.json"), false)
	harness.AssertNoError(t, err)
	if actual := slices.Sorted(maps.Keys(file.Servers)); !slices.Equal(actual, expected) {
		t.Errorf("the config has the servers %v, expected %v", actual, expected)
	}
}

func TestImportRollbackKeepsServerOfLaterInstall(t *testing.T) {
	t.Parallel()
	home := harness.New(t, "failpoints")
	url := harness.StartMockServer(t, mockserver.Options{}).GetURL()
	path := filepath.Join(home.Dir, "team.json")
	text := fmt.Sprintf(`{"mcpServers": {"docs": {"url": %q}, "other": {"command": "other"}}}`, url)
	harness.AssertNoError(t, os.WriteFile(path, []byte(text), 0o600))
	home.WithEnv(failpoint.KillVariable+"=import/planned/after-effect#1").
		RunCommand("mcp-connect", "import", path).AssertExitCode(-1)

	home.RunCommand("mcp-connect", "install", url, "--name", "docs", "--agent", "cursor").AssertSuccess()
	home.RunCommand("mcp-connect", "add", "later", "--", "later").AssertSuccess()
	assertConfiguredServers(t, home, "docs", "later")
}

func TestRemoveDeletesEntryWrittenAfterInterruptedRemove(t *testing.T) {
	t.Parallel()
	home := harness.New(t, "failpoints")
	home.RunCommand("mcp-connect", "add", "docs", "--", "first").AssertSuccess()
	home.WithEnv(failpoint.KillVariable+"=remove/planned/after-effect#1").
		RunCommand("mcp-connect", "remove", "docs").AssertExitCode(-1)
	home.WriteConfig(map[string]config.Entry{"docs": {Command: "second"}})

	home.RunCommand("mcp-connect", "remove", "docs").AssertSuccess()
	assertConfiguredServers(t, home)
}

func buildArgv(args []string) []string { return append([]string{"mcp-connect"}, args...) }

func TestLaterCommandEndsInterruptedRunOfOtherFlow(t *testing.T) {
	t.Parallel()
	url := harness.StartMockServer(t, mockserver.Options{}).GetURL()
	path := filepath.Join(t.TempDir(), "team.json")
	text := fmt.Sprintf(`{"mcpServers": {"docs": {"url": %q}}}`, url)
	harness.AssertNoError(t, os.WriteFile(path, []byte(text), 0o600))
	add, remove := []string{"add", "docs", url}, []string{"remove", "docs"}
	install := []string{"install", url, "--name", "docs", "--agent", "cursor"}
	uninstall := []string{"uninstall", "docs", "--agent", "cursor"}
	docs := []string{"docs"}
	for _, test := range []struct {
		setUp, interrupted, later, expectedServers []string
	}{
		{setUp: add, interrupted: remove, later: install, expectedServers: docs},
		{setUp: add, interrupted: remove, later: add, expectedServers: docs},
		{setUp: install, interrupted: remove, later: uninstall},
		{setUp: install, interrupted: uninstall, later: remove},
		{interrupted: install, later: remove},
		{interrupted: install, later: add, expectedServers: docs},
		{interrupted: install, later: []string{"import", path}, expectedServers: docs},
	} {
		flow := test.interrupted[0]
		t.Run(test.later[0]+" after "+flow, func(t *testing.T) {
			t.Parallel()
			home := harness.New(t, "failpoints")
			if test.setUp != nil {
				home.RunCommand(buildArgv(test.setUp)...).AssertSuccess()
			}
			killPoint := flow + "/planned/before-effect#1"
			if flow == "install" {
				killPoint = "install/planned/after-effect#1" // the config has the server
			}
			home.WithEnv(failpoint.KillVariable + "=" + killPoint).
				RunCommand(buildArgv(test.interrupted)...).AssertExitCode(-1)

			home.RunCommand(buildArgv(test.later)...).AssertSuccess()
			host, err := state.Open(state.Options{Home: home.Dir})
			harness.AssertNoError(t, err)
			defer host.Close()
			runs, err := host.Journal.ListUnfinishedRuns(t.Context())
			harness.AssertNoError(t, err)
			if len(runs) > 0 {
				t.Errorf("the %s run is still unfinished", runs[0].Flow)
			}
			home.RunCommand("mcp-connect", "journal", "resume").AssertSuccess()
			assertConfiguredServers(t, home, test.expectedServers...)
		})
	}
}
