//go:build unix

package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"mcp-connect/internal/devtools/harness"
)

func TestRootCreatesFilesWithTheOwnerOfTheHome(t *testing.T) {
	const userID, groupID = 12345, 23456
	fixture := newInstallFixture(t)
	fixture.writeAgentFile("claude-code", `{"numStartups": 3}`)
	err := filepath.WalkDir(fixture.Dir, func(path string, _ fs.DirEntry, _ error) error {
		return os.Lchown(path, userID, groupID)
	})
	if err != nil {
		t.Skipf("needs root: %v", err)
	}

	fixture.runJSON("install", fixture.service.GetURL(), "--name", "second", "-a", "claude-code", "-a", "cline").
		AssertSuccess()
	fixture.RunWithInput("value\n", "mcp-connect", "secret", "set", "name", "--store", "file").AssertSuccess()
	fixture.runJSON("call", "demo", "add", "a=1", "b=2", "--out", "result.json").AssertSuccess()
	fixture.RunCommand("mcp-connect", "mcp", "second").AssertSuccess()

	harness.AssertNoError(t, filepath.Walk(fixture.Dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if stat := info.Sys().(*syscall.Stat_t); stat.Uid != userID || stat.Gid != groupID {
			t.Errorf("%s belongs to %d:%d, expected %d:%d", path, stat.Uid, stat.Gid, userID, groupID)
		}
		return nil
	}))
}
