//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/platform/version"
)

func TestNewerVersionUpgradesTheCopyThatAgentsStart(t *testing.T) {
	fixture := newInstallFixture(t)
	writeCopy := func(name, copyVersion string) {
		path := fixture.GetStatePath("bin", name)
		writeFixture(t, path, "#!/bin/sh\necho "+copyVersion+"\n")
		harness.AssertNoError(t, os.Chmod(path, 0o700))
	}
	assertVersion := func(name, expected string) {
		t.Helper()
		actual := strings.TrimSpace(fixture.RunCommand(fixture.GetStatePath("bin", name), "--version").
			AssertSuccess().Stdout)
		if actual != expected {
			t.Errorf("the copy of %s has version %s, expected %s", name, actual, expected)
		}
	}
	writeCopy("mcp-connect", "1.10.0")
	writeCopy("shiliu", "1.5.0")
	fixture.runJSON("import", "--dry-run").AssertSuccess()
	assertVersion("shiliu", "1.5.0")

	fixture.runJSON("list").AssertSuccess()
	assertVersion("mcp-connect", "1.10.0")
	assertVersion("shiliu", version.Number)

	writeCopy("mcp-connect", "1.5.0")
	fixture.RunCommand("mcp-connect", "mcp", "demo").AssertSuccess()
	assertVersion("mcp-connect", version.Number)
}
