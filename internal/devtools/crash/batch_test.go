//go:build crash

package crash

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/internal/platform/failpoint"
)

var _ = registerScenarios(
	// Because of the failing call, the error code is the same whether or not a kill leaves an outcome
	// unknown.
	scenario{
		name: "batch",
		setUp: func(t *testing.T, home *harness.Home) script {
			batch := newBatchFixture(t, home, 2, `{"tool":"fail"}`)
			// Populate the cache, which a completed batch does not do.
			home.RunCommand("mcp-connect", "tools").AssertSuccess()
			return script{commands: []command{{argv: batch.buildArgv(1)}}, snapshot: func() string {
				unknownCount := batch.verifyResults(3)
				failCallCount := batch.service.CountToolCalls("fail")
				if unknownCount > 1 || failCallCount > 1 {
					return fmt.Sprintf("%d unknown outcomes, %d calls of the fail tool", unknownCount, failCallCount)
				}
				return "consistent"
			}}
		},
		expectedSnapshot: "consistent", expectedCode: apperror.ToolFailed,
	},
	scenario{
		name: "batch-retry",
		setUp: func(t *testing.T, home *harness.Home) script {
			batch := newBatchFixture(t, home, 2, "")
			batch.service.FailRequests("tools/call", 502, 1)
			home.RunCommand(batch.buildArgv(1)...).AssertExitCode(1)
			return script{commands: []command{{argv: batch.buildArgv(1, "--retry-unknown")}}, snapshot: func() string {
				return fmt.Sprintf("%q, and charges of item 2: %d", batch.readStatuses(2),
					batch.charges.CountCharges(2))
			}}
		},
		expectedSnapshot: `["ok" "ok"], and charges of item 2: 1`, unknownOutcomeCode: apperror.ToolFailed,
	},
)

// A batchFixture is a batch in which line N charges item N.
type batchFixture struct {
	t          *testing.T
	service    *mockserver.Service
	charges    *mockserver.ChargeCounter
	itemCount  int
	outputPath string
}

func newBatchFixture(t *testing.T, home *harness.Home, itemCount int, extraLines string) batchFixture {
	service := harness.StartMockServer(t, mockserver.Options{JSONResponse: true})
	home.WriteConfig(map[string]config.Entry{"shop": {URL: service.GetURL()}})
	callCount := mockserver.BuildChargeBatch(itemCount) + extraLines
	harness.AssertNoError(t, os.WriteFile(filepath.Join(home.Dir, "calls.jsonl"), []byte(callCount), 0o600))
	return batchFixture{
		t: t, service: service, charges: service.AddChargeTool(),
		itemCount: itemCount, outputPath: filepath.Join(home.Dir, "results.jsonl"),
	}
}

func (f batchFixture) buildArgv(parallel int, flags ...string) []string {
	argv := []string{"mcp-connect", "batch", "shop", "calls.jsonl", "--out", f.outputPath, "--json"}
	argv = append(argv, "--parallel", strconv.Itoa(parallel))
	return append(argv, flags...)
}

// readStatuses returns the status of each input line. It fails the test if a line has two results.
func (f batchFixture) readStatuses(lineCount int) []string {
	f.t.Helper()
	text, err := os.ReadFile(f.outputPath)
	harness.AssertNoError(f.t, err)
	statuses := make([]string, lineCount)
	for line := range strings.Lines(string(text)) {
		var result struct {
			Line   int
			Status string
		}
		harness.AssertNoError(f.t, harness.JSON(line).Decode(&result))
		if statuses[result.Line-1] != "" {
			f.t.Fatalf("line %d has a second result", result.Line)
		}
		statuses[result.Line-1] = result.Status
	}
	return statuses
}

// verifyResults compares the results with the server's charge counts, and returns the number of unknown
// outcomes.
func (f batchFixture) verifyResults(lineCount int) (unknownCount int) {
	f.t.Helper()
	for i, status := range f.readStatuses(lineCount) {
		switch chargeCount := f.charges.CountCharges(i + 1); {
		case status == "unknown" && chargeCount <= 1:
			unknownCount++
		case status == "ok" && chargeCount == 1, status == "error" && i >= f.itemCount:
		default:
			f.t.Fatalf("line %d is %q, and was charged %d times", i+1, status, chargeCount)
		}
	}
	return unknownCount
}

// startAndWaitForCalls starts the batch and waits until the server has received callCount calls in total.
func (f batchFixture) startAndWaitForCalls(home *harness.Home, parallel, callCount int) *harness.Process {
	process := home.StartProcess(f.buildArgv(parallel)...)
	harness.WaitUntil(f.t, "the batch to reach the call count", func() bool {
		return f.service.CountToolCalls("charge") >= callCount
	})
	return process
}

func TestRepeatedlyKilledBatchRepeatsNoCall(t *testing.T) {
	t.Parallel()
	const itemCount, killCount, parallel = 10_000, 20, 16
	home := harness.New(t)
	batch := newBatchFixture(t, home, itemCount, "")
	for kill := 1; kill <= killCount; kill++ {
		if result := batch.startAndWaitForCalls(home, parallel, kill*400).Kill(); result.ExitCode != -1 {
			t.Fatalf("the batch exited before kill %d: %s", kill, result)
		}
	}
	report := home.RunCommand(batch.buildArgv(parallel)...).ParseStdout()
	unknownCount := batch.verifyResults(itemCount)
	if unknownCount > killCount*parallel || report.GetString("unknown") != strconv.Itoa(unknownCount) ||
		report.GetString("remaining") != "0" {
		t.Errorf("the results file has %d unknown outcomes, and the report is %s", unknownCount, report)
	}
	t.Logf("%d kills left %d calls unknown", killCount, unknownCount)
}

func TestDeletingJournalDuringBatchRepeatsNoCall(t *testing.T) {
	t.Parallel()
	const itemCount, parallel = 2_000, 16
	t.Run("while it runs", func(t *testing.T) {
		t.Parallel()
		home := harness.New(t)
		batch := newBatchFixture(t, home, itemCount, "")
		process := batch.startAndWaitForCalls(home, parallel, itemCount/4)
		harness.AssertNoError(t, os.Remove(home.GetStatePath("journal.db")))
		process.Wait()
		home.RunCommand(batch.buildArgv(parallel)...).AssertSuccess()
		batch.verifyResults(itemCount)
	})
	t.Run("after a kill", func(t *testing.T) {
		t.Parallel()
		home := harness.New(t)
		batch := newBatchFixture(t, home, itemCount, "")
		batch.startAndWaitForCalls(home, parallel, itemCount/4).Kill()
		batch.assertRejectedWithoutJournal(home)
	})
	t.Run("before the first result", func(t *testing.T) {
		t.Parallel()
		home := harness.New(t, "failpoints")
		batch := newBatchFixture(t, home, 2, "")
		home.WithEnv(failpoint.KillVariable + "=batch/answered#1").RunCommand(batch.buildArgv(1)...).AssertExitCode(-1)
		batch.assertRejectedWithoutJournal(home)
	})
}

func (f batchFixture) assertRejectedWithoutJournal(home *harness.Home) {
	f.t.Helper()
	harness.AssertNoError(f.t, os.Remove(home.GetStatePath("journal.db")))
	before, _ := os.ReadFile(f.outputPath)
	assertErrorCode(f.t, home.RunCommand(f.buildArgv(1, "--retry-unknown")...), apperror.RunRefused)
	if after, _ := os.ReadFile(f.outputPath); !bytes.Equal(before, after) {
		f.t.Error("the rejected batch modified the results file")
	}
	for item := 1; item <= f.itemCount; item++ {
		if chargeCount := f.charges.CountCharges(item); chargeCount > 1 {
			f.t.Fatalf("item %d was charged %d times", item, chargeCount)
		}
	}
}
