//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcp-connect/internal/auth/shiliu"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/npx"
)

const npxToken = "s3cret-of-the-server"

// An npxFixture has a server "memory" whose cache entry lacks a module, and an unrelated cache entry.
type npxFixture struct {
	harness.FakeNpm
	t                     *testing.T
	entry, unrelatedEntry string
}

func newNpxFixture(t *testing.T) npxFixture {
	npm := harness.New(t).InstallFakeNpm()
	writeFixture(t, npm.GetStatePath("config.json"), `{"default": "memory", "mcpServers": {
		"memory": {"command": "npx", "args": ["-y", "@acme/memory"], "env": {"TOKEN": "`+npxToken+`"}},
		"script": {"command": "node", "args": ["server.js"]}}}`)
	return npxFixture{
		FakeNpm: npm, t: t, entry: npm.InstallBrokenPackage("@acme/memory"),
		unrelatedEntry: npm.InstallBrokenPackage("unrelated"),
	}
}

func buildRepairCommand(args ...string) []string {
	return append([]string{"mcp-connect", "repair", "--json"}, args...)
}

func (f npxFixture) runRepair(args ...string) harness.Result {
	f.t.Helper()
	return f.RunCommand(buildRepairCommand(args...)...)
}

// startStalledRepair returns a repair whose npm is blocked mid-install, and a function that unblocks npm.
func (f npxFixture) startStalledRepair() (repair *harness.Process, unblock func()) {
	gatePath := filepath.Join(f.Dir, "gate")
	repair = f.WithEnv("FAKE_NPM_GATE=" + gatePath).StartProcess(buildRepairCommand()...)
	harness.WaitUntil(f.t, "npm to start", func() bool {
		_, err := os.Stat(gatePath)
		return err == nil
	})
	return repair, func() { harness.AssertNoError(f.t, os.Remove(gatePath)) }
}

// startAndKillRepair kills a repair during its reinstall, and waits until npm has exited.
func (f npxFixture) startAndKillRepair() {
	repair, unblock := f.startStalledRepair()
	repair.Kill()
	unblock()
	harness.AssertNoError(f.t, npx.CacheEntry(f.entry).WaitForRepair(f.t.Context()))
}

func (f npxFixture) assertBackupCount(expected int) {
	f.t.Helper()
	if actual := harness.ListBackups(f.t, f.CacheDir); len(actual) != expected {
		f.t.Fatalf("expected %d backups, got %q", expected, actual)
	}
}

// assertRefused runs argv, and checks that it fails with code and changes no cache entry.
func (f npxFixture) assertRefused(exit int, code string, argv ...string) harness.Result {
	f.t.Helper()
	entries := filepath.Join(f.CacheDir, "_npx")
	before := harness.HashDirectory(f.t, entries)
	backups := len(harness.ListBackups(f.t, f.CacheDir))
	result := f.RunCommand(argv...).AssertExitCode(exit)
	assertErrorReport(f.t, result.ParseStderr(), code)
	if argv[1] == "repair" {
		assertFields(f.t, result.ParseStdout(), "ok=false", "status=repair_failed", "error_code="+code,
			"reload_required=false")
	}
	f.assertBackupCount(backups)
	if harness.HashDirectory(f.t, entries) != before {
		f.t.Errorf("the entries changed after %s", result)
	}
	return result
}

func (f npxFixture) assertServerStarts() {
	f.t.Helper()
	assertSequence(f.t, "tools", f.RunCommand("mcp-connect", "tools", "--json").
		AssertSuccess().ParseStdout().GetStrings("tools", "name"), "remember")
}

func (f npxFixture) assertNoSecret() {
	f.t.Helper()
	if strings.Contains(f.GetAllOutput()+readFile(f.t, f.GetStatePath("journal.db")), npxToken) {
		f.t.Error("the server's token is in the output or the journal")
	}
}

func TestRepairReplacesOneEntry(t *testing.T) {
	t.Parallel()
	fixture := newNpxFixture(t)
	broken := harness.HashDirectory(t, fixture.entry)
	unrelatedHash := harness.HashDirectory(t, fixture.unrelatedEntry)
	home := harness.HashDirectory(t, fixture.Dir)
	assertFields(t, fixture.runRepair("--dry-run").AssertSuccess().ParseStdout(), "ok=true", "status=dry_run",
		"cache_entry="+fixture.entry, "problems.0.name=dep", "reload_required=false")
	assertSequence(t, "the home after a dry run", []string{harness.HashDirectory(t, fixture.Dir)}, home)

	report := fixture.runRepair().AssertSuccess().ParseStdout()
	assertFields(t, report, "ok=true", "status=repaired", "reload_required=true", "cache_entry="+fixture.entry,
		"installation_verification.ok=true", "verification.business_tool_count=1")
	assertSequence(t, "backup and unrelated entry", []string{
		harness.HashDirectory(t, report.GetString("backup_path")), harness.HashDirectory(t, fixture.unrelatedEntry),
	}, broken, unrelatedHash)
	fixture.assertServerStarts()
	fixture.assertNoSecret()

	harness.AssertNoError(t, os.Remove(filepath.Join(fixture.entry, "package.json")))
	output := fixture.RunCommand("mcp-connect", "repair", "memory").AssertSuccess().Stdout
	assertContains(t, output, "Damage: its package.json is missing")
	assertContains(t, output, "lists 1 tool.")
	fixture.assertBackupCount(2)
}

func TestRepairRefusesAndMovesNothing(t *testing.T) {
	t.Parallel()
	replaceWithSymlink := func(fixture npxFixture, path string) []string {
		target := filepath.Join(fixture.Dir, "away")
		harness.AssertNoError(fixture.t, os.Rename(path, target))
		harness.AssertNoError(fixture.t, os.Symlink(target, path))
		before := harness.HashDirectory(fixture.t, target)
		fixture.t.Cleanup(func() {
			assertSequence(fixture.t, "the link's target", []string{harness.HashDirectory(fixture.t, target)}, before)
		})
		return nil
	}
	for name, test := range map[string]struct {
		code  string
		setUp func(npxFixture) (args []string)
	}{
		"relative path": {"UNSAFE_CACHE_PATH", func(fixture npxFixture) []string {
			return []string{"--cache-entry", fixture.entry[len(fixture.Dir)+1:]}
		}},
		"whole cache": {
			"UNSAFE_CACHE_PATH", func(fixture npxFixture) []string {
				return []string{"--cache-entry", fixture.entry + "/../.."}
			},
		},
		"another cache": {"UNSAFE_CACHE_PATH", func(fixture npxFixture) []string {
			return []string{"--cache-entry", fixture.entry, "--npm-cache", fixture.Dir}
		}},
		"linked entry": {
			"UNSAFE_CACHE_PATH", func(fixture npxFixture) []string {
				return replaceWithSymlink(fixture, fixture.entry)
			},
		},
		"linked _npx": {
			"UNSAFE_CACHE_PATH", func(fixture npxFixture) []string {
				return replaceWithSymlink(fixture, filepath.Dir(fixture.entry))
			},
		},
		"linked backups": {"UNSAFE_CACHE_PATH", func(fixture npxFixture) []string {
			backups := filepath.Join(fixture.CacheDir, ".mcp-connect", "backups")
			harness.AssertNoError(fixture.t, os.MkdirAll(backups, 0o700))
			return replaceWithSymlink(fixture, backups)
		}},
		"entry of another package": {"NOT_EXCLUSIVE_CACHE", func(fixture npxFixture) []string {
			harness.AssertNoError(fixture.t, os.Remove(filepath.Join(fixture.unrelatedEntry, "package.json")))
			return []string{"--cache-entry", fixture.unrelatedEntry}
		}},
		"shared entry": {"NOT_EXCLUSIVE_CACHE", func(fixture npxFixture) []string {
			writeFixture(fixture.t, filepath.Join(fixture.entry, "package.json"),
				`{"dependencies": {"@acme/memory": "1", "other": "1"}}`)
			return nil
		}},
		"no npm": {"NPM_CLI_NOT_FOUND", func(fixture npxFixture) []string {
			harness.AssertNoError(fixture.t, os.Remove(fixture.NpxPath))
			return nil
		}},
		"running server": {"MCP_STILL_RUNNING", func(fixture npxFixture) []string {
			writeFixture(fixture.t, filepath.Join(fixture.entry, "node_modules/dep/package.json"), "{}")
			fixture.StartAgent(fixture.NpxPath, "-y", "@acme/memory").Initialize()
			return nil
		}},
		"running npx": {"MCP_STILL_RUNNING", func(fixture npxFixture) []string {
			harness.AssertNoError(fixture.t, os.RemoveAll(fixture.entry))
			gatePath := filepath.Join(fixture.Dir, "gate")
			fixture.WithEnv("FAKE_NPM_GATE="+gatePath).StartProcess(fixture.NpxPath, "-y", "@acme/memory")
			harness.WaitUntil(fixture.t, "npx to start", func() bool {
				_, err := os.Stat(gatePath)
				return err == nil
			})
			return nil
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture := newNpxFixture(t)
			fixture.assertRefused(3, test.code, buildRepairCommand(test.setUp(fixture)...)...)
		})
	}
}

func TestRepairRefusesWithoutAListOfProcesses(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux is the process list read from a directory")
	}
	fixture := newNpxFixture(t)
	fixture.Home = fixture.WithEnv("HOST_PROC=" + t.TempDir())
	fixture.assertRefused(3, "PROCESS_CHECK_UNAVAILABLE", buildRepairCommand()...)
}

func TestRepairIsOnlyForNpx(t *testing.T) {
	t.Parallel()
	fixture := newNpxFixture(t)
	for _, server := range []string{"script", "http://127.0.0.1:1/mcp", "shiliu"} {
		assertContains(t, fixture.assertRefused(2, "CONFIG_INVALID", buildRepairCommand(server)...).Stderr,
			"nothing to repair")
	}
}

func TestRepairThatFailsKeepsTheBackup(t *testing.T) {
	t.Parallel()
	for mode, expected := range map[string][]string{
		"offline":    {"status=repair_failed", "error_code=NPM_REINSTALL_FAILED", "process_exit_code=7"},
		"incomplete": {"status=repair_failed", "error_code=CACHE_REBUILD_INCOMPLETE"},
		"bad-release": {"status=repair_verification_failed", "error_code=RUNTIME_UNAVAILABLE", "process_exit_code=7",
			"installation_verification.ok=false", "installation_verification.runtime.missing_module=dep"},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			fixture := newNpxFixture(t)
			broken := harness.HashDirectory(t, fixture.entry)
			report := fixture.WithEnv("FAKE_NPM=" + mode).RunCommand(buildRepairCommand()...).
				AssertExitCode(3).ParseStdout()
			assertFields(t, report, append(expected, "ok=false", "reload_required=false")...)
			assertSequence(t, "the backup", []string{harness.HashDirectory(t, report.GetString("backup_path"))}, broken)
			fixture.assertNoSecret()
			if mode == "offline" { // the incomplete entry was deleted, so there is nothing to back up
				assertFields(t, fixture.runRepair().AssertSuccess().ParseStdout(), "status=repaired", "backup_path=")
			}
		})
	}
}

func TestRunningRepairRefusesAnotherAndBlocksBridges(t *testing.T) {
	t.Parallel()
	fixture := newNpxFixture(t)
	repair, unblock := fixture.startStalledRepair()
	agent := fixture.StartAgent("mcp-connect", "mcp", "memory")
	agent.Initialize()
	list := agent.SendRequest("tools/list", `{}`) // npx would fail on the entry as it is now

	fixture.assertRefused(3, "REPAIR_ALREADY_RUNNING", buildRepairCommand()...)
	fixture.assertRefused(3, "REPAIR_ALREADY_RUNNING",
		buildRepairCommand("--home", t.TempDir(), "--config", fixture.GetStatePath("config.json"))...)
	unblock()
	repair.Wait().AssertSuccess()
	assertSequence(t, "tools", agent.WaitForResponse(list).GetStrings("result.tools", "name"), "remember")
}

func TestRepairStopsWhenItsLockIsRemoved(t *testing.T) {
	t.Parallel()
	fixture := newNpxFixture(t)
	repair, unblock := fixture.startStalledRepair()
	harness.AssertNoError(t, os.RemoveAll(filepath.Join(fixture.CacheDir, ".mcp-connect", "locks")))
	unblock()
	assertErrorReport(t, repair.Wait().AssertExitCode(3).ParseStderr(), "REPAIR_LOCK_LOST")
	fixture.assertBackupCount(1)
}

func TestKilledRepairIsRefusedUntilItsNpmEnds(t *testing.T) {
	t.Parallel()
	fixture := newNpxFixture(t)
	broken := harness.HashDirectory(t, fixture.entry)
	repair, unblock := fixture.startStalledRepair()
	repair.Kill()
	fixture.assertRefused(3, "REPAIR_ALREADY_RUNNING", buildRepairCommand()...)
	fixture.assertRefused(3, "REPAIR_ALREADY_RUNNING", "mcp-connect", "journal", "resume", "--json")

	unblock()
	harness.AssertNoError(t, npx.CacheEntry(fixture.entry).WaitForRepair(t.Context()))
	resumed := fixture.WithoutEnv("npm_config_cache").RunCommand("mcp-connect", "journal", "resume", "--json").
		AssertSuccess().ParseStdout()
	assertFields(t, resumed, "runs.0.state=probed")
	fixture.assertBackupCount(1)
	assertSequence(t, "the backup", []string{harness.HashDirectory(t, harness.ListBackups(t, fixture.CacheDir)[0])},
		broken)
	fixture.assertServerStarts()
}

func TestKilledRepairBlocksNoBridgeAndKeepsItsServer(t *testing.T) {
	t.Parallel()
	fixture := newNpxFixture(t)
	fixture.startAndKillRepair()
	agent := fixture.StartAgent("mcp-connect", "mcp", "memory")
	agent.Initialize()
	assertSequence(t, "tools", agent.ListTools(), "remember")
	fixture.assertRefused(3, "MCP_STILL_RUNNING", buildRepairCommand()...)

	agent.Wait().AssertSuccess()
	assertFields(t, fixture.runRepair().AssertSuccess().ParseStdout(),
		"backup_path="+harness.ListBackups(t, fixture.CacheDir)[0])
	fixture.assertBackupCount(1)
}

func TestRepairResolvesTheUpstreamOfABridge(t *testing.T) {
	t.Parallel()
	fixture := newNpxFixture(t)
	file := filepath.Join(fixture.Dir, "mcp.json")
	writeFixture(t, file, `{"mcpServers": {"memory": {"command": "mcp-connect", "args": ["mcp", "memory"]}}}`)
	assertFields(t, fixture.runRepair("--launch-file", file).AssertSuccess().ParseStdout(), "status=repaired",
		"cache_entry="+fixture.entry)
}

// These are the commands in the manual of the preset's npm CLI.
func TestRepairOfThePresetsPackage(t *testing.T) {
	t.Parallel()
	npm := harness.New(t).InstallFakeNpm()
	entry := npm.InstallBrokenPackage(shiliu.Preset.Package)
	file := filepath.Join(npm.Dir, "客户端 配置.json")
	writeFixture(t, file,
		fmt.Sprintf("\uFEFF"+`{"mcpServers": {"shiliu_mcp": {"command": "npx", "args": ["-y", %q, "mcp"]}}}`+"\r\n",
			shiliu.Preset.Package))
	terminal := npm.WithoutEnv("npm_config_cache", "PATH")
	repair := func(args ...string) harness.JSON {
		argv := []string{
			"shiliu", "repair", "--cache-entry", entry, "--node-path", npm.NodePath, "--npm-cli", npm.NpmCLIPath,
			"--npm-cache", npm.CacheDir, "--json",
		}
		return terminal.RunCommand(append(argv, args...)...).AssertSuccess().ParseStdout()
	}
	assertFields(t, repair("--dry-run"), "status=dry_run", "cache_entry="+entry)
	assertFields(t, repair("--launch-file", file), "status=repaired", "reload_required=true")
	assertFields(t, repair(), "status=repaired", "problems=")
}
