//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/npx"
	"mcp-connect/journal"
)

const (
	memoryPackageDirectory = "node_modules/@acme/memory"
	memoryDataFile         = memoryPackageDirectory + "/dist/memory.jsonl"
)

// writeEntryFile writes a file as a server does, after the install.
func (f npxFixture) writeEntryFile(name, content string) {
	path := filepath.Join(f.entry, name)
	writeFixture(f.t, path, content)
	modifiedAt := time.Now().Add(time.Second) // the file system's clock is coarse
	harness.AssertNoError(f.t, os.Chtimes(path, modifiedAt, modifiedAt))
}

func (f npxFixture) assertEntryFile(name, expected string) {
	f.t.Helper()
	if actual := readFile(f.t, filepath.Join(f.entry, name)); actual != expected {
		f.t.Errorf("%s contains %q, expected %q", name, actual, expected)
	}
}

func (f npxFixture) assertNoEntryFile(name string) {
	f.t.Helper()
	if _, err := os.Lstat(filepath.Join(f.entry, name)); err == nil {
		f.t.Errorf("%s was restored", name)
	}
}

func TestRepairRestoresDataFiles(t *testing.T) {
	t.Parallel()
	fixture := newNpxFixture(t)
	fixture.writeEntryFile(memoryDataFile, "entities")
	fixture.writeEntryFile("state.db", "rows")
	harness.AssertNoError(t, os.Mkdir(filepath.Join(fixture.entry, "empty"), 0o700))
	harness.AssertNoError(t, os.Symlink(fixture.Dir, filepath.Join(fixture.entry, "link")))
	expected := []string{"data_files.0=empty", "data_files.1=link", "data_files.2=" + memoryDataFile, "data_files.4="}
	assertFields(t, fixture.runRepair("--dry-run").AssertSuccess().ParseStdout(), expected...)
	assertContains(t, fixture.RunCommand("mcp-connect", "repair", "--dry-run").AssertSuccess().Stdout, memoryDataFile)

	for range 2 {
		assertFields(t, fixture.runRepair().AssertSuccess().ParseStdout(), "restored_files.2="+memoryDataFile,
			"unrestored_files=")
		fixture.assertEntryFile(memoryDataFile, "entities")
		fixture.assertEntryFile("state.db", "rows")
		harness.AssertNoError(t, os.WriteFile(filepath.Join(fixture.entry, "empty", "file"), nil, 0o600))
		harness.AssertNoError(t, os.Remove(filepath.Join(fixture.entry, "empty", "file")))
		if target, err := os.Readlink(filepath.Join(fixture.entry, "link")); target != fixture.Dir {
			t.Errorf("the link's target is %q (%v), expected %q", target, err, fixture.Dir)
		}
	}

	harness.AssertNoError(t, os.Remove(filepath.Join(fixture.entry, memoryDataFile)))
	fixture.runRepair().AssertSuccess()
	fixture.assertNoEntryFile(memoryDataFile) // an earlier backup is not restored twice
}

func TestRepairRestoresNoCode(t *testing.T) {
	t.Parallel()
	fixture := newNpxFixture(t)
	codeFiles := map[string]string{
		memoryPackageDirectory + "/prebuilds/addon.node":  "truncated",
		memoryPackageDirectory + "/bin/downloaded":        "\x7fELF truncated",
		memoryPackageDirectory + "/build/Release/addon.o": "object code",
		"node_modules/removed/index.js":                   "",
	}
	for name, content := range codeFiles {
		fixture.writeEntryFile(name, content)
	}
	fixture.writeEntryFile("node_modules/removed/package.json", `{"version": "1.0.0"}`)
	fixture.writeEntryFile(memoryPackageDirectory+"/binding.gyp", "{}")
	fixture.writeEntryFile("node_modules/dep/package.json", "truncated")

	report := fixture.runRepair().AssertSuccess().ParseStdout()
	for name := range codeFiles {
		fixture.assertNoEntryFile(name)
	}
	fixture.assertEntryFile("node_modules/dep/package.json", `{"name":"dep"}`)
	assertContains(t, report.GetString("unrestored_files"), "node_modules/dep/package.json")
}

func TestRepairRestoresDataAfterAnInterruptedUpgrade(t *testing.T) {
	t.Parallel()
	fixture := newNpxFixture(t)
	fixture.writeEntryFile(memoryDataFile, "entities")
	for name, content := range map[string]string{"package.json": `{"version": "0.9.0"}`, "obsolete.js": ""} {
		path := filepath.Join(fixture.entry, memoryPackageDirectory, name)
		installedAt := time.Now().Add(-time.Hour)
		writeFixture(t, path, content)
		harness.AssertNoError(t, os.Chtimes(path, installedAt, installedAt))
	}
	leftover := filepath.Join(fixture.entry, "node_modules/@acme/.memory-AbCd1234")
	harness.AssertNoError(t, os.Rename(filepath.Join(fixture.entry, memoryPackageDirectory), leftover))

	assertFields(t, fixture.runRepair().AssertSuccess().ParseStdout(), "restored_files.0="+memoryDataFile,
		"restored_files.1=")
	fixture.assertEntryFile(memoryDataFile, "entities")
}

func TestRepairRestoresDataOfAFailedRepair(t *testing.T) {
	t.Parallel()
	fixture := newNpxFixture(t)
	fixture.writeEntryFile(memoryDataFile, "entities")
	fixture.WithEnv("FAKE_NPM=offline").RunCommand(buildRepairCommand()...).AssertExitCode(3)
	assertFields(t, fixture.runRepair("--dry-run").AssertSuccess().ParseStdout(), "data_files.0="+memoryDataFile)
	fixture.runRepair().AssertSuccess()
	fixture.assertEntryFile(memoryDataFile, "entities")
}

func TestResumedRepairKeepsDataWrittenSinceTheKill(t *testing.T) {
	t.Parallel()
	fixture := newNpxFixture(t)
	fixture.writeEntryFile(memoryDataFile, "before")
	fixture.writeEntryFile("old.db", "rows")
	fixture.startAndKillRepair()
	fixture.writeEntryFile(memoryDataFile, "after")

	report := fixture.runRepair().AssertSuccess().ParseStdout()
	fixture.assertEntryFile(memoryDataFile, "after")
	fixture.assertEntryFile("old.db", "rows")
	assertFields(t, report, "unrestored_files.0="+filepath.Join(report.GetString("backup_path"), memoryDataFile))
}

func TestRepairStoredByVersion150RestoresData(t *testing.T) {
	t.Parallel()
	for _, state := range []string{"set_aside", "reinstalled", "entry_probed"} {
		t.Run(state, func(t *testing.T) {
			t.Parallel()
			fixture := newNpxFixture(t)
			fixture.writeEntryFile(memoryDataFile, "entities")
			backup := npx.CacheEntry(fixture.entry).NewBackupPath()
			harness.AssertNoError(t, os.MkdirAll(filepath.Dir(backup), 0o700))
			harness.AssertNoError(t, os.Rename(fixture.entry, backup))
			fixture.RunCommand(fixture.NpxPath, "--package=@acme/memory").AssertSuccess()

			data, err := json.Marshal(map[string]any{
				"request":     map[string]string{"server": "memory", "dir": fixture.Dir},
				"cache_entry": fixture.entry, "destination": backup, "backup": backup,
			})
			harness.AssertNoError(t, err)
			subject := npx.CacheEntry(fixture.entry).ResolvePath()
			run := journal.Run{
				Flow: "repair", Version: 1, Server: "memory", Subject: subject, Lock: subject,
				State: state, Status: journal.Active, Data: data,
			}
			harness.AssertNoError(t,
				journal.New(fixture.GetStatePath(), journal.Options{}).Commit(t.Context(), &run, "", "start", ""))

			assertFields(t, fixture.RunCommand("mcp-connect", "journal", "resume", "--json").
				AssertSuccess().ParseStdout(), "runs.0.state=probed")
			fixture.assertEntryFile(memoryDataFile, "entities")
		})
	}
}
