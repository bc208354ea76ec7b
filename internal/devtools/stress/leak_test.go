//go:build stress && linux

package stress

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/internal/platform/leakcheck"
)

// newLeakDirectory returns a directory for leak profiles, and fails t at its end if
// one of them lists a goroutine.
func newLeakDirectory(t *testing.T) string {
	directory := t.TempDir()
	t.Cleanup(func() {
		_, leaks := readLeakProfiles(t, directory)
		for _, profile := range leaks {
			t.Errorf("a process leaked goroutines:\n%s", profile)
		}
	})
	return directory
}

func readLeakProfiles(t *testing.T, directory string) (profileCount int, leaks []string) {
	files, err := os.ReadDir(directory)
	harness.AssertNoError(t, err)
	for _, file := range files {
		profile, err := os.ReadFile(filepath.Join(directory, file.Name()))
		harness.AssertNoError(t, err)
		// A process that is killed while it writes leaves an empty file.
		if len(profile) > 0 && !strings.HasPrefix(string(profile), "goroutineleak profile: total 0\n") {
			leaks = append(leaks, string(profile))
		}
	}
	return len(files), leaks
}

func TestLeakCheckDetectsALeak(t *testing.T) {
	directory := t.TempDir()
	t.Setenv(leakcheck.DirectoryVariable, directory)
	go func() { <-make(chan int) }()
	harness.WaitUntil(t, "the profile to list the goroutine", func() bool {
		runtime.Gosched()
		leakcheck.WriteProfile()
		_, leaks := readLeakProfiles(t, directory)
		return len(leaks) == 1 && strings.Contains(leaks[0], t.Name())
	})
}

func TestCallsLeakNoGoroutine(t *testing.T) {
	t.Parallel()
	f := newHomeFixture(t)
	f.WriteConfig(map[string]config.Entry{"peer": {URL: harness.StartMockServer(t, mockserver.Options{}).GetURL()}})
	f.runJSON("call", "peer", "add", "a=2", "b=3").AssertExitCode(0)
	exiting, quitting := f.startBridge("peer"), f.startBridge("peer")
	for range 100 {
		if !canCallAdd(exiting) || !canCallAdd(quitting) {
			t.Fatal("a call failed")
		}
	}
	exiting.CloseStdin()
	exiting.Wait().AssertExitCode(0)
	dumpGoroutines(quitting.Process)
	if profileCount, _ := readLeakProfiles(t, f.leakDirectory); profileCount != 3 {
		t.Errorf("%d processes wrote a leak profile, expected 3", profileCount)
	}
}
