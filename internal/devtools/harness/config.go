package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"mcp-connect/internal/config"
)

// WriteConfig writes a config that has these servers and nothing else.
func (h *Home) WriteConfig(servers map[string]config.Entry) {
	h.t.Helper()
	data, err := json.Marshal(map[string]map[string]config.Entry{"mcpServers": servers})
	AssertNoError(h.t, err)
	AssertNoError(h.t, os.MkdirAll(h.GetStatePath(), 0o700))
	AssertNoError(h.t, os.WriteFile(h.GetStatePath("config.json"), data, 0o600))
}

// countCallbackServers counts this home's detached OAuth callback servers, which are the processes whose
// working directory is its state directory.
func (h *Home) countCallbackServers() (count int) {
	state, err := os.Stat(h.GetStatePath())
	if err != nil {
		return 0
	}
	cwdLinks, _ := filepath.Glob("/proc/[0-9]*/cwd") // the pattern is well formed
	for _, cwdLink := range cwdLinks {
		if info, err := os.Stat(cwdLink); err == nil && os.SameFile(info, state) {
			count++
		}
	}
	return count
}

// WaitForCallbackServers waits until exactly count callback servers are running. It does nothing except on
// Linux.
func (h *Home) WaitForCallbackServers(count int) {
	h.t.Helper()
	if runtime.GOOS == "linux" {
		WaitUntil(h.t, fmt.Sprint(count, " callback servers"), func() bool { return h.countCallbackServers() == count })
	}
}
