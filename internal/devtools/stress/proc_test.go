//go:build stress && linux

package stress

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcp-connect/internal/devtools/harness"
)

// A resourceUsage is a sample of the resources that a process uses.
type resourceUsage struct {
	memoryKiB       int // resident memory, excluding file mappings
	descriptorCount int
	cpuTime         time.Duration
	wakeupCount     int // times that one of its threads was scheduled
}

func readResourceUsage(t *testing.T, p *harness.Process) (usage resourceUsage) {
	t.Helper()
	dir := fmt.Sprint("/proc/", p.GetPID())
	scanFile := func(path, after string, values ...any) {
		text, err := os.ReadFile(path)
		harness.AssertNoError(t, err)
		_, rest, _ := strings.Cut(string(text), after)
		_, err = fmt.Sscan(rest, values...)
		harness.AssertNoError(t, err)
	}
	scanFile(dir+"/status", "RssAnon:", &usage.memoryKiB)
	descriptors, err := os.ReadDir(dir + "/fd")
	harness.AssertNoError(t, err)
	usage.descriptorCount = len(descriptors)
	threads, _ := filepath.Glob(dir + "/task/*/schedstat") // the pattern is well formed
	for _, thread := range threads {
		var runTime, waitTime time.Duration
		var timesliceCount int
		scanFile(thread, "", &runTime, &waitTime, &timesliceCount)
		usage.cpuTime += runTime
		usage.wakeupCount += timesliceCount
	}
	return usage
}

// dumpGoroutines terminates a process with SIGQUIT, and counts its goroutines, excluding the runtime's.
func dumpGoroutines(p *harness.Process) (goroutineCount int, stacks string) {
	p.SendSignal(syscall.SIGQUIT)
	p.WaitForOutput("SIGQUIT")
	stacks = p.Wait().Stderr
	return strings.Count(stacks, "\ncreated by ") - strings.Count(stacks, "\ncreated by runtime."), stacks
}

// countProcesses counts the processes whose working directory is the home or its state directory.
func (f homeFixture) countProcesses() (n int) {
	cwdLinks, _ := filepath.Glob("/proc/[0-9]*/cwd") // the pattern is well formed
	for _, directory := range cwdLinks {
		if dir, _ := os.Readlink(directory); dir == f.Dir || dir == f.GetStatePath() {
			n++
		}
	}
	return n
}

// holdsLock reports whether a process has a lock on some file.
func holdsLock(p *harness.Process) bool {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", p.GetPID())) // the pattern is well formed
	return slices.ContainsFunc(descriptors, func(path string) bool {
		info, _ := os.ReadFile(path) // it may have been closed since
		return strings.Contains(string(info), "FLOCK")
	})
}
