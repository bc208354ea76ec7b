//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/journal"
)

const (
	installFixtureDirectory = "../../../testdata/install1"
	// originalFixtureConfig is the agent's file before the fixtures' install.
	originalFixtureConfig = "{\n  // comment\n  \"mcpServers\": {\"demo\": {\"command\": \"another\"}}\n}\n"
)

// An interruptedRunFixture is a copy of a directory of installFixtureDirectory.
type interruptedRunFixture struct {
	*harness.Home
	journal   *journal.Journal
	runID     string
	agentPath string
}

// loadInterruptedRun copies the fixture called name, and rewrites its stored paths for the new home.
func loadInterruptedRun(t *testing.T, name string) interruptedRunFixture {
	home := harness.New(t)
	source := filepath.Join(installFixtureDirectory, name)
	harness.AssertNoError(t, os.CopyFS(home.GetStatePath(), os.DirFS(filepath.Join(source, "state"))))
	home.WriteConfig(map[string]config.Entry{"demo": {URL: harness.StartMockServer(t, mockserver.Options{}).GetURL()}})
	project, err := filepath.EvalSymlinks(home.Dir)
	harness.AssertNoError(t, err)
	agentPath := filepath.Join(project, ".cursor", "mcp.json")
	text, err := os.ReadFile(filepath.Join(source, "mcp.json"))
	harness.AssertNoError(t, err)
	harness.AssertNoError(t, os.Mkdir(filepath.Dir(agentPath), 0o700))
	harness.AssertNoError(t, os.WriteFile(agentPath, text, 0o600))

	relocate := strings.NewReplacer("/home/me/project", project, "/home/me/.mcp-connect", home.GetStatePath()).Replace
	j := journal.New(home.GetStatePath(), journal.Options{})
	runs, err := j.ListUnfinishedRuns(t.Context())
	if err != nil || len(runs) != 1 {
		t.Fatalf("unfinished runs are %+v with error %v, expected one", runs, err)
	}
	run := runs[0]
	receipts := j.OpenTable[json.RawMessage]("install-receipt")
	receipt, found, err := receipts.GetValue(t.Context(), run.Lock)
	harness.AssertNoError(t, err)
	if found {
		harness.AssertNoError(t, receipts.SetValue(t.Context(), agentPath, json.RawMessage(relocate(string(receipt)))))
	}
	run.Subject, run.Lock = relocate(run.Subject), relocate(run.Lock)
	run.Data = json.RawMessage(relocate(string(run.Data)))
	harness.AssertNoError(t, j.Commit(t.Context(), &run, run.State, "relocate", ""))
	return interruptedRunFixture{Home: home, journal: j, runID: run.ID, agentPath: agentPath}
}

func (f interruptedRunFixture) runForProject(args ...string) harness.Result {
	flags := []string{"--agent", "cursor", "--scope", "project", "--json"}
	return f.RunCommand(slices.Concat([]string{"mcp-connect"}, args, flags)...)
}

func (f interruptedRunFixture) assertState(t *testing.T, expectedStatus journal.Status, expectsEntry bool) {
	t.Helper()
	run, err := f.journal.GetRun(t.Context(), f.runID)
	harness.AssertNoError(t, err)
	text, err := os.ReadFile(f.agentPath)
	harness.AssertNoError(t, err)
	hasEntry, isOriginal := strings.Contains(string(text), `"mcp-connect"`), string(text) == originalFixtureConfig
	if run.Status != expectedStatus || hasEntry != expectsEntry || isOriginal == expectsEntry {
		t.Fatalf("the run is %s and the file is %q, expected %s and entry=%t",
			run.Status, text, expectedStatus, expectsEntry)
	}
}

func TestRunsOfVersion1AreCompletedOrRolledBack(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"install-planned", "install-launch_verified", "install-backed_up", "install-written",
		"uninstall-planned", "uninstall-backed_up", "uninstall-written",
	} {
		isInstall := strings.HasPrefix(name, "install")
		t.Run(name+",resume", func(t *testing.T) {
			t.Parallel()
			fixture := loadInterruptedRun(t, name)
			fixture.RunCommand("mcp-connect", "journal", "resume").AssertSuccess()
			fixture.assertState(t, journal.Done, isInstall)
			// Only the stored receipt can restore the replaced entry.
			fixture.runForProject("uninstall").AssertSuccess()
			fixture.assertState(t, journal.Done, false)
		})
		t.Run(name+",abandon", func(t *testing.T) {
			t.Parallel()
			fixture := loadInterruptedRun(t, name)
			fixture.RunCommand("mcp-connect", "journal", "abandon", fixture.runID).AssertSuccess()
			fixture.assertState(t, journal.Abandoned, !isInstall)
		})
		t.Run(name+",rerun", func(t *testing.T) {
			t.Parallel()
			fixture := loadInterruptedRun(t, name)
			args := []string{"uninstall"}
			if isInstall {
				args = []string{"install", "--force"}
			}
			report := fixture.runForProject(args...).AssertSuccess().ParseStdout()
			fixture.assertState(t, journal.Done, isInstall)
			if report.GetString("results.0.configuration_state") != "written" {
				t.Errorf("report is %s, expected a written entry", report)
			}
		})
	}
}
