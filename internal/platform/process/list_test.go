package process

import (
	"os"
	"runtime"
	"slices"
	"testing"
)

func TestListProcessesIncludesCurrentProcess(t *testing.T) {
	processes, err := ListProcesses(t.Context())
	i := slices.IndexFunc(processes, func(process Process) bool { return process.PID == os.Getpid() })
	if err != nil || i < 0 {
		t.Fatalf("this process is not among %d others: %v", len(processes), err)
	}
	process := processes[i]
	if !slices.Equal(process.Args, os.Args) {
		t.Errorf("the arguments are %q, expected %q", process.Args, os.Args)
	}
	self, _ := os.Executable()
	assertSameFile(t, process.Executable, self)
	if runtime.GOOS == "windows" {
		return
	}
	assertSameFile(t, process.Dir, ".")
	if !slices.Contains(process.Environ, "PATH="+os.Getenv("PATH")) {
		t.Error("Environ does not contain PATH")
	}
}

func assertSameFile(t *testing.T, actual, expected string) {
	t.Helper()
	actualInfo, _ := os.Stat(actual)
	expectedInfo, _ := os.Stat(expected)
	if !os.SameFile(actualInfo, expectedInfo) {
		t.Errorf("%q is not %q", actual, expected)
	}
}
