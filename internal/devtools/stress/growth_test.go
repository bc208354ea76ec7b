//go:build stress && linux

package stress

import (
	"time"

	"mcp-connect/internal/app/state"
	"mcp-connect/internal/devtools/harness"
)

func (f *soakFixture) assertIdle(sessions []*bridgeSession) {
	const period = 10 * time.Second
	sumUsage := func() (sum resourceUsage) {
		for _, s := range sessions {
			usage := readResourceUsage(f.t, s.Process)
			sum.cpuTime += usage.cpuTime
			sum.wakeupCount += usage.wakeupCount
		}
		return sum
	}
	time.Sleep(period / 2) // excludes the work that follows the last calls from the sample
	start := sumUsage()
	time.Sleep(period)
	end := sumUsage()
	seconds := period.Seconds() * float64(len(sessions))
	cpuPercent := 100 * (end.cpuTime - start.cpuTime).Seconds() / seconds
	f.t.Logf("an idle bridge: %.3f%% of a processor, %.1f wake-ups a second", cpuPercent,
		float64(end.wakeupCount-start.wakeupCount)/seconds)
	if cpuPercent > 0.2 {
		f.t.Errorf("an idle bridge uses %.3f%% of a processor, expected at most 0.2%%", cpuPercent)
	}
}

func (f *soakFixture) assertCallsAudited(sessions []*bridgeSession) {
	recorded := map[int]int{}
	for _, r := range f.readJournal() {
		if r.Audit != nil && r.Audit.Action == "tool_call" && r.Audit.Outcome == "ok" {
			recorded[r.PID]++
		}
	}
	for _, s := range sessions {
		if recorded[s.GetPID()] != s.successCount {
			f.t.Errorf("a bridge to %s completed %d calls and recorded %d", s.serverArgs[0],
				s.successCount, recorded[s.GetPID()])
		}
	}
}

// assertNoResourceGrowth terminates the bridges. It compares their memory and descriptors with before, and
// their goroutine count with that of a new bridge.
func (f *soakFixture) assertNoResourceGrowth(sessions []*bridgeSession, before map[*bridgeSession]resourceUsage) {
	const toleranceKiB = 3 << 10
	const pooledConnections = 2 // a pooled connection has a descriptor and two goroutines
	for _, server := range []string{state.Preset.Name, "work", "local"} {
		var totalBefore, totalAfter resourceUsage
		var count, baseline, maxGoroutines int
		for _, s := range sessions {
			if s.serverArgs[0] != server {
				continue
			}
			count++
			if count == 1 {
				newSession := f.startSession(s.serverArgs)
				harness.WaitUntil(f.t, "a new bridge to work", func() bool { return f.callAdd(newSession) })
				// Without this delay the baseline would include temporary goroutines, and hide a leak.
				time.Sleep(time.Second)
				baseline, _ = dumpGoroutines(newSession.Process)
			}
			initial := before[s]
			final := readResourceUsage(f.t, s.Process)
			goroutineCount, stacks := dumpGoroutines(s.Process)
			memoryGrew := final.memoryKiB > initial.memoryKiB+toleranceKiB
			if memoryGrew || final.descriptorCount > initial.descriptorCount+pooledConnections {
				f.t.Errorf("a bridge to %s grew from %+v to %+v", server, initial, final)
			}
			if goroutineCount > baseline+2*pooledConnections {
				f.t.Errorf("a bridge to %s has %d goroutines, and a new one %d:\n%s",
					server, goroutineCount, baseline, stacks)
			}
			totalBefore.memoryKiB += initial.memoryKiB
			totalAfter.memoryKiB += final.memoryKiB
			totalBefore.descriptorCount = max(totalBefore.descriptorCount, initial.descriptorCount)
			totalAfter.descriptorCount = max(totalAfter.descriptorCount, final.descriptorCount)
			maxGoroutines = max(maxGoroutines, goroutineCount)
		}
		f.t.Logf("%s, before and after: mean memory %d and %d KiB, "+
			"max descriptors %d and %d, max goroutines %d and %d",
			server, totalBefore.memoryKiB/count, totalAfter.memoryKiB/count, totalBefore.descriptorCount,
			totalAfter.descriptorCount, baseline, maxGoroutines)
	}
}
