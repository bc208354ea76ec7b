//go:build interop && unix

package interop

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcp-connect/internal/devtools/harness"
)

func TestRepairKeepsTheGraphOfRealServerMemory(t *testing.T) {
	t.Parallel()
	const dataFile = "node_modules/" + memoryPackage + "/dist/memory.jsonl"
	f := newNpmFixture(t)
	f.registry.cacheable.Store(true)
	f.RunCommand("mcp-connect", "call", "memory", "create_entities",
		`{"entities": [{"name": "Lisbon", "entityType": "city", "observations": []}]}`).AssertSuccess()
	assertDryRunNamesDataFile := func(description string) {
		report := f.RunCommand("mcp-connect", "repair", "memory", "--dry-run", "--json").AssertSuccess().ParseStdout()
		assertEqual(t, description, report.GetString("data_files"), `["`+dataFile+`"]`)
	}

	// With this modification time, only the tarball shows that the package did not ship the file.
	dataPath := filepath.Join(harness.FindNpxEntry(t, f.cache, memoryPackage), dataFile)
	harness.AssertNoError(t, os.Chtimes(dataPath, time.Unix(1, 0), time.Unix(1, 0)))
	assertDryRunNamesDataFile("data files by tarball")

	report := f.RunCommand("mcp-connect", "repair", "memory", "--json").AssertSuccess().ParseStdout()
	assertEqual(t, "restored files", report.GetString("restored_files"), `["`+dataFile+`"]`)
	assertEqual(t, "unrestored files", report.GetString("unrestored_files"), "")
	harness.AssertNoError(t, os.RemoveAll(filepath.Join(f.cache, "_cacache")))
	assertDryRunNamesDataFile("data files by modification time")

	graph := f.RunCommand("mcp-connect", "call", "memory", "read_graph").AssertSuccess().Stdout
	assertEqual(t, "the graph has the entity", strings.Contains(graph, "Lisbon"), true)
}
