//go:build interop

package interop

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/mcp/wire"
)

const suiteDirectory = "node_modules/@modelcontextprotocol/conformance"

// expectedFailures lists the scenarios in which a correct client cannot use the server.
var expectedFailures = []string{
	"auth/scope-retry-limit", "auth/resource-mismatch", "auth/metadata-issuer-mismatch",
	"auth/iss-supported-missing", "auth/iss-wrong-issuer", "auth/iss-unexpected", "auth/iss-normalized",
}

// TestConformance is not parallel, since the suite starts all its scenarios at once.
func TestConformance(t *testing.T) {
	// Windows requires the extension, and other systems ignore it.
	driver := filepath.Join(t.TempDir(), "driver.exe")
	build := exec.Command("go", "build", "-buildvcs=false", "-tags=interop", "-o", driver, "./driver")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("cannot build the driver: %v\n%s", err, out)
	}
	for _, run := range []struct {
		name, revision, agent string
		required              int
	}{
		{name: "legacy", revision: wire.LatestLegacyVersion, agent: wire.LatestLegacyVersion, required: 18},
		{name: "modern", revision: wire.ModernVersion, agent: wire.ModernVersion, required: 32},
		{name: "legacy agent", revision: wire.ModernVersion, agent: wire.LatestLegacyVersion, required: 32},
		{name: "modern agent", revision: wire.LatestLegacyVersion, agent: wire.ModernVersion, required: 18},
	} {
		t.Run(run.name, func(t *testing.T) {
			scenarios := listRequiredScenarios(t, run.revision)
			assertEqual(t, "required scenarios", len(scenarios), run.required)

			home := harness.New(t)
			results := t.TempDir()
			outcome := home.RunCommand(findProgram(t, "node"), "--import", resolvePath(t, "testdata/loopback.mjs"),
				resolvePath(t, suiteDirectory+"/dist/index.js"),
				"client", "--requirements", run.revision, "--command",
				driver+" -protocol "+run.agent, "--output-dir", results)
			for _, scenario := range append(scenarios, "auth/client-credentials-basic", "auth/client-credentials-jwt") {
				t.Run(scenario, func(t *testing.T) { assertScenarioPassed(t, results, scenario) })
			}
			if !t.Failed() {
				outcome.AssertSuccess()
			}
		})
	}
}

// listRequiredScenarios returns the client scenarios that the suite requires for a revision.
func listRequiredScenarios(t *testing.T, revision string) []string {
	t.Helper()
	_, list, _ := strings.Cut(readFile(t, resolvePath(t, suiteDirectory+"/requirements/"+revision+".yaml")),
		"\nclient:\n")
	list, _, _ = strings.Cut(list, "\n\n")
	return strings.Fields(strings.ReplaceAll(list, "  - ", ""))
}

// assertScenarioPassed is stricter than the suite's exit code, which ignores warnings, scenarios without
// checks, and a failed client.
func assertScenarioPassed(t *testing.T, results, scenario string) {
	dirs, err := filepath.Glob(filepath.Join(results, scenario+"-????-??-??T*"))
	if err != nil || len(dirs) != 1 {
		t.Fatalf("found %d result directories, expected 1", len(dirs))
	}
	var checks []struct{ ID, Status, Description, ErrorMessage string }
	harness.AssertNoError(t, json.Unmarshal([]byte(readFile(t, dirs[0], "checks.json")), &checks))
	passed := false
	for _, check := range checks {
		switch check.Status {
		case "SUCCESS":
			passed = true
		case "INFO", "SKIPPED":
		default:
			t.Errorf("%s %s: %s: %s", check.Status, check.ID, check.Description, check.ErrorMessage)
		}
	}
	assertEqual(t, "some check passed", passed, true)
	assertEqual(t, "the driver succeeded", readFile(t, dirs[0], "stdout.txt") == "done\n",
		!slices.Contains(expectedFailures, scenario))
	if t.Failed() {
		t.Log(readFile(t, dirs[0], "stderr.txt"))
	}
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	harness.AssertNoError(t, err)
	return string(data)
}
