//go:build unix

package command

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcp-connect/internal/platform/version"
)

// writeProgram writes a shell script that logs each start and then runs body.
func writeProgram(t *testing.T, path, body string) {
	t.Helper()
	// A concurrent fork would inherit the open file, and make its execution fail with ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, []byte("#!/bin/sh\necho >>\"$0.starts\"\n"+body+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
}

func countStarts(path string) int {
	log, _ := os.ReadFile(path + ".starts") // it is missing before the first start
	return len(log)
}

func newUpgradeFixture(t *testing.T, copyBody, sourceBody string) copyUpgrade {
	t.Helper()
	upgrade := copyUpgrade{
		copyPath:   filepath.Join(t.TempDir(), "program"),
		sourcePath: filepath.Join(t.TempDir(), "program"),
		timeout:    time.Minute,
	}
	writeProgram(t, upgrade.copyPath, copyBody)
	writeProgram(t, upgrade.sourcePath, sourceBody)
	return upgrade
}

// assertCopyAfterCheck runs upgrade, and checks that the copy's script then contains expected.
func assertCopyAfterCheck(t *testing.T, upgrade copyUpgrade, expected string) {
	t.Helper()
	if err := upgrade.checkUnlessStamped(t.Context()); err != nil {
		t.Fatal(err)
	}
	if actual, err := os.ReadFile(upgrade.copyPath); !strings.Contains(string(actual), expected) {
		t.Fatalf("copy = %q, %v; expected it to contain %q", actual, err, expected)
	}
}

func TestCopyIsKeptAfterVersionTimeoutAndCheckedAgainLater(t *testing.T) {
	t.Parallel()
	upgrade := newUpgradeFixture(t, `test -e "$0.fast" || exec sleep 60; echo 0.0.1`, "echo "+version.Number)
	upgrade.isSourceRunning = true
	upgrade.timeout = 50 * time.Millisecond
	assertCopyAfterCheck(t, upgrade, "sleep")

	upgrade.timeout = time.Minute
	writeProgram(t, upgrade.copyPath+".fast", "")
	assertCopyAfterCheck(t, upgrade, "sleep") // within timeoutRetryInterval

	expiredAt := time.Now().Add(-timeoutRetryInterval)
	if err := os.Chtimes(upgrade.getStampPath(), expiredAt, expiredAt); err != nil {
		t.Fatal(err)
	}
	assertCopyAfterCheck(t, upgrade, version.Number)
}

func TestMismatchedSourceIsStartedOnceUntilItChanges(t *testing.T) {
	t.Parallel()
	upgrade := newUpgradeFixture(t, "echo 0.0.1", "echo 0.0.2")
	for range 3 {
		assertCopyAfterCheck(t, upgrade, "0.0.1")
	}
	for _, path := range []string{upgrade.copyPath, upgrade.sourcePath} {
		if actual := countStarts(path); actual != 1 {
			t.Errorf("%s was started %d times, expected 1", path, actual)
		}
	}
	writeProgram(t, upgrade.sourcePath, "echo "+version.Number+" # upgraded")
	assertCopyAfterCheck(t, upgrade, "upgraded")
}

func TestSourceIsNotStartedForNewerCopy(t *testing.T) {
	t.Parallel()
	upgrade := newUpgradeFixture(t, "echo 999.0.0", "echo 0.0.2")
	assertCopyAfterCheck(t, upgrade, "999.0.0")
	if actual := countStarts(upgrade.sourcePath); actual != 0 {
		t.Errorf("the source was started %d times, expected 0", actual)
	}
}
