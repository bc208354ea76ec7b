//go:build crash && unix

package crash

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/devtools/harness"
)

var _ = registerScenarios(scenario{
	name: "repair", setUp: newRepairSetUp(), skipIfFinished: true,
	expectedSnapshot: "backup matches original [true], neighbour unchanged true, complete true, data restored true",
}, scenario{
	name: "repair that cannot reinstall", setUp: newRepairSetUp("FAKE_NPM=offline"), skipIfFinished: true,
	expectedSnapshot: "backup matches original [true], neighbour unchanged true, complete false, data restored false",
	expectedCode:     apperror.ReinstallFailed,
})

func newRepairSetUp(variables ...string) func(*testing.T, *harness.Home) script {
	return func(t *testing.T, home *harness.Home) script {
		npm := home.InstallFakeNpm()
		entry := npm.InstallBrokenPackage("memory")
		neighbour := npm.InstallBrokenPackage("neighbour")
		dataFile := filepath.Join(entry, "node_modules", "memory", "graph.jsonl")
		harness.AssertNoError(t, os.WriteFile(dataFile, []byte("entities"), 0o600))
		oldEntry, oldNeighbour := harness.HashDirectory(t, entry), harness.HashDirectory(t, neighbour)
		add := []string{"mcp-connect", "add", "memory"}
		for _, variable := range variables {
			add = append(add, "--env", variable)
		}
		home.RunCommand(append(add, "--", "npx", "-y", "memory")...).AssertSuccess()
		return script{[]command{{argv: []string{"mcp-connect", "repair", "memory", "--json"}}}, func() string {
			var backups []bool
			for _, backup := range harness.ListBackups(t, npm.CacheDir) {
				backups = append(backups, harness.HashDirectory(t, backup) == oldEntry)
			}
			_, err := os.Stat(filepath.Join(entry, "node_modules", "dep"))
			data, _ := os.ReadFile(dataFile) // it is absent after a failed reinstall
			return fmt.Sprintf("backup matches original %v, neighbour unchanged %v, complete %v, data restored %v",
				backups, harness.HashDirectory(t, neighbour) == oldNeighbour, err == nil, string(data) == "entities")
		}}
	}
}
