package credentials

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// listenOnBusSocket returns a directory that contains a listening socket named bus.
func listenOnBusSocket(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	l, err := net.Listen("unix", filepath.Join(dir, "bus"))
	requireNoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return dir
}

func TestFindBus(t *testing.T) {
	runtimeDir := listenOnBusSocket(t)
	t.Setenv("XDG_RUNTIME_DIR", runtimeDir)
	inRuntimeDir := "unix:path=" + runtimeDir + "/bus"
	live, dead := "unix:path="+listenOnBusSocket(t)+"/bus", "unix:path="+t.TempDir()+"/bus"
	for _, testCase := range []struct{ environment, last, expected string }{
		{dead, live, dead},
		{"", live, live},
		{"", dead, inRuntimeDir},
		{"autolaunch:", "", inRuntimeDir},
	} {
		t.Setenv(busVariable, testCase.environment)
		requireNoError(t, findBus(testCase.last))
		if actual := os.Getenv(busVariable); actual != testCase.expected {
			t.Errorf("%+v: chose %q", testCase, actual)
		}
	}
}

func TestOnlyLocalBusesAreCandidates(t *testing.T) {
	t.Parallel()
	for _, last := range []string{"tcp:host=127.0.0.1,port=1", "unix:path=/a;tcp:host=127.0.0.1,port=1"} {
		actual := listBusCandidates(last, "relative", 7)
		if !slices.Equal(actual, []string{"unix:path=/run/user/7/bus"}) {
			t.Errorf("after %q: %q", last, actual)
		}
	}
}
