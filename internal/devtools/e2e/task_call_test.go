package e2e

import (
	"os"
	"runtime"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/mcp/wire"
)

func runForEachTaskServer(t *testing.T, test func(*testing.T, *taskServer, *harness.Home)) {
	for _, era := range []string{wire.LatestLegacyVersion, wire.ModernVersion} {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			server := startTaskServer(t, era)
			test(t, server, newRelayHome(t, server.entry))
		})
	}
}

func TestCallRunsTaskToCompletion(t *testing.T) {
	t.Parallel()
	runForEachTaskServer(t, func(t *testing.T, server *taskServer, home *harness.Home) {
		server.failsNextPoll.Store(true)
		assertContains(t, home.RunCommand("mcp-connect", "call", "peer", "succeed").AssertSuccess().Stdout, "done")
		assertContains(t, home.RunCommand("mcp-connect", "call", "peer", "reject").Stderr, "quota exceeded")
		expired := home.RunCommand("mcp-connect", "call", "peer", "expire", "--json")
		assertContains(t, expired.Stdout+expired.Stderr, "the task has expired")
		assertContains(t, expired.Stdout+expired.Stderr, `"unknown"`)
		assertContains(t, home.RunCommand("mcp-connect", "audit", "--json").AssertSuccess().Stdout, `"-32000"`)
		server.assertRunCount(t, 3)
		if listCount := server.listCount.Load(); listCount != 3 {
			t.Errorf("3 commands sent tools/list %d times", listCount)
		}
	})
}

func TestCallCancelsTaskAtTimeout(t *testing.T) {
	t.Parallel()
	runForEachTaskServer(t, func(t *testing.T, server *taskServer, home *harness.Home) {
		result := home.RunCommand("mcp-connect", "call", "peer", "hang", "--timeout", "2s")
		assertContains(t, result.Stderr, "no response or progress")
		server.waitForCancellation(t, "hang")
		server.assertRunCount(t, 1)
	})
}

func TestCallCancelsTaskOnInterrupt(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send os.Interrupt to a process")
	}
	runForEachTaskServer(t, func(t *testing.T, server *taskServer, home *harness.Home) {
		process := home.StartProcess("mcp-connect", "call", "peer", "hang")
		receiveWithTimeout(t, server.polls, "tasks/get")
		process.SendSignal(os.Interrupt)
		process.Wait()
		server.waitForCancellation(t, "hang")
	})
}
