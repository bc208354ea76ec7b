//go:build crash && unix

package crash

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/internal/platform/failpoint"
)

const installSecret = "invented-install-key"

var _ = registerScenarios(
	scenario{
		name: "install-of-a-new-server",
		setUp: func(t *testing.T, home *harness.Home) script {
			return newServerScript(t, home, "")
		},
		expectedSnapshot: `servers=1 store="file" secrets=1 entries=2 copy=true`,
		inputRequiredAt:  withoutDefinition,
	},
	scenario{
		name: "refused-install",
		setUp: func(t *testing.T, home *harness.Home) script {
			// The launch probe does not pass this variable.
			return newServerScript(t, home, `test -n "$TERMINAL_SETTING" || exit 1`)
		},
		expectedSnapshot: `servers=0 store="" secrets=0 entries=0 copy=false`,
		expectedCode:     apperror.RuntimeUnavailable,
		inputRequiredAt:  withoutDefinition,
	},
)

// withoutDefinition lists the failpoints before the config has the server, whose definition the
// journal does not store.
var withoutDefinition = errorCodes{
	"install/planned/after-commit#1":         apperror.RunRefused,
	"install/planned/before-effect#1":        apperror.RunRefused,
	"atomicfile/drafted#3":                   apperror.RunRefused,
	"atomicfile/drafted#4":                   apperror.RunRefused,
	"credentials/credentials-file-written#1": apperror.RunRefused,
	"atomicfile/drafted#5":                   apperror.RunRefused,
}

// newServerScript installs a new local server with a secret into two agents, from a program that
// must be copied. The server is a shell script that starts with prologue.
func newServerScript(t *testing.T, home *harness.Home, prologue string) script {
	builtPath := home.NewCommand("mcp-connect").Path
	directory := filepath.Join(t.TempDir(), "node_modules")
	programPath, scriptPath := filepath.Join(directory, "mcp-connect"), filepath.Join(directory, "serve.sh")
	url := harness.StartMockServer(t, mockserver.Options{}).GetURL()
	text := fmt.Sprintf("unset %s %s\n%s\nexec %q mcp %s --home %q\n",
		failpoint.KillVariable, failpoint.TraceVariable, prologue, builtPath, url, directory)
	harness.AssertNoError(t, os.Mkdir(directory, 0o700))
	harness.AssertNoError(t, os.Link(builtPath, programPath))
	harness.AssertNoError(t, os.WriteFile(scriptPath, []byte(text), 0o600))
	*home = *home.WithoutEnv("PATH").WithEnv("TERMINAL_SETTING=1")

	takeSnapshot := func() string {
		file, err := config.LoadFile(home.GetStatePath("config.json"), false)
		harness.AssertNoError(t, err)
		var entryCount int
		for _, name := range []string{".claude.json", ".gemini/settings.json"} {
			content, _ := os.ReadFile(filepath.Join(home.Dir, name)) // a missing file has no entry
			entryCount += strings.Count(string(content), `"local":`)
		}
		journalContent, err := os.ReadFile(home.GetStatePath("journal.db"))
		harness.AssertNoError(t, err)
		if strings.Contains(string(journalContent), installSecret) {
			return "the journal contains the secret"
		}
		_, copyErr := os.Stat(home.GetStatePath("bin"))
		return fmt.Sprintf("servers=%d store=%q secrets=%d entries=%d copy=%t",
			len(file.Servers), file.CredentialStore, len(listStoredKeys(t, home)), entryCount, copyErr == nil)
	}
	argv := []string{
		programPath, "install", "local", "--agent", "claude-code,gemini", "--json", "--store", "file",
		"--env", "API_KEY=" + installSecret, "--", "/bin/sh", scriptPath,
	}
	return script{commands: []command{{argv: argv}}, snapshot: takeSnapshot}
}
