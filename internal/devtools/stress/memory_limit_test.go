//go:build stress && linux

package stress

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mcp-connect/internal/devtools/harness"
)

const mib = 1 << 20

// runWithMemoryLimit runs a command with RLIMIT_DATA set to limitMiB, and writes its resource usage to
// reportPath. It runs in an intermediate process, because a child inherits its parent's peak RSS.
func runWithMemoryLimit(limitMiB, reportPath string, argv []string) (code int) {
	limit, _ := strconv.ParseUint(limitMiB, 10, 64) // formatted by startLimited
	if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: limit * mib, Max: limit * mib}); err != nil {
		panic(err)
	}
	start := time.Now()
	state := runChild(argv, syscall.SysProcAttr{})
	usage := fmt.Sprintf("peak %d MiB, %.2f s, of which CPU %.2f s",
		state.SysUsage().(*syscall.Rusage).Maxrss>>10, time.Since(start).Seconds(),
		(state.UserTime() + state.SystemTime()).Seconds())
	if err := os.WriteFile(reportPath, []byte(usage), 0o600); err != nil {
		panic(err)
	}
	return state.ExitCode()
}

// startLimited starts a command with the memory limit u.memoryLimitMiB, and logs its resource usage when
// the test ends.
func (f homeFixture) startLimited(args ...string) *harness.Agent {
	reportPath := filepath.Join(f.t.TempDir(), "cost")
	f.t.Cleanup(func() {
		usage, _ := os.ReadFile(reportPath) // there is none if the test has killed it
		f.t.Logf("%s: %s", args[0], usage)
	})
	return f.StartAgent(slices.Concat([]string{testExecutable, roleLimited, strconv.Itoa(f.memoryLimitMiB), reportPath},
		buildArgv(args...))...)
}

// assertLimitEnforced asserts that the command succeeded if withinLimit is set, and otherwise failed with
// an error that contains limit.
func (f homeFixture) assertLimitEnforced(r harness.Result, withinLimit bool, limit string) {
	f.t.Helper()
	if withinLimit {
		r.AssertSuccess()
	} else if r.ExitCode == 0 ||
		!strings.Contains(r.ParseStderr().GetString("message")+r.ParseStderr().GetString("action"), limit) {
		f.t.Errorf("expected an error that contains %q from %s", limit, r)
	}
}
