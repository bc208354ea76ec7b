//go:build crash

package crash

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mcp-connect/internal/auth/credentials"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// entriesWritten is the first failpoint at which the config has every server's definition.
const entriesWritten = "import/secrets_stored/after-effect#1"

const importedConfig = `{"mcpServers": {
	"first": {"command": "first", "env": {"API_KEY": "first-0123456789"}},
	"second": {"command": "second", "env": {"API_KEY": "second-0123456789"}}
}}`

var _ = registerScenarios(scenario{
	name: "add",
	setUp: func(t *testing.T, home *harness.Home) script {
		return newServerConfigScript(t, home,
			"add", "first", "--store", "file", "--env", "API_KEY=first-0123456789", "--json", "--", "first")
	},
	expectedSnapshot:    "servers [first], stored [secret/first-API_KEY=first-0123456789]",
	inputRequiredBefore: entriesWritten,
}, scenario{
	name: "import",
	setUp: func(t *testing.T, home *harness.Home) script {
		path := filepath.Join(home.Dir, "team.json")
		harness.AssertNoError(t, os.WriteFile(path, []byte(importedConfig), 0o600))
		return newServerConfigScript(t, home, "import", path, "--store", "file", "--json")
	},
	expectedSnapshot: "servers [first second], " +
		"stored [secret/first-API_KEY=first-0123456789 secret/second-API_KEY=second-0123456789]",
	inputRequiredBefore: entriesWritten,
}, scenario{
	name: "remove",
	setUp: func(t *testing.T, home *harness.Home) script {
		url := harness.StartMockServer(t, mockserver.Options{OAuth: &mockserver.OAuthOptions{}}).GetURL()
		home.RunCommand("mcp-connect", "add", "docs", url, "--store", "file",
			"--header", "X-Api-Key: docs-0123456789").AssertSuccess()
		home.RunCommand("mcp-connect", "add", "other", "--env", "API_KEY=other-0123456789", "--", "x").AssertSuccess()
		home.RunCommand("mcp-connect", "login", "docs", "--device", "--no-wait").AssertSuccess()
		return newServerConfigScript(t, home, "remove", "docs", "--json")
	},
	expectedSnapshot: "servers [other], stored [secret/other-API_KEY=other-0123456789]",
	skipIfFinished:   true,
})

// newServerConfigScript runs one command. Its snapshot has the servers, the secrets and any pending login.
func newServerConfigScript(t *testing.T, home *harness.Home, args ...string) script {
	takeSnapshot := func() string {
		file, err := config.LoadFile(home.GetStatePath("config.json"), true)
		harness.AssertNoError(t, err)
		vault := credentials.New(home.GetStatePath(), credentials.File)
		var stored []string
		for _, key := range listStoredKeys(t, home) {
			if category := filepath.Dir(key); category != "secret" && category != "pending" {
				continue
			}
			value, err := vault.GetValue(t.Context(), key)
			harness.AssertNoError(t, err)
			stored = append(stored, key+"="+string(value))
		}
		return fmt.Sprintf("servers %v, stored %v", slices.Sorted(maps.Keys(file.Servers)), stored)
	}
	return script{commands: []command{{argv: append([]string{"mcp-connect"}, args...)}}, snapshot: takeSnapshot}
}
