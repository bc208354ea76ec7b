package flows_test

import (
	"testing"

	"mcp-connect/flows"
	"mcp-connect/journal"
)

func TestAbandonWithoutRollbackLeavesFinishedRunUnchanged(t *testing.T) {
	f := setUpFixture(t)
	stale := f.killAt("b")
	_, err := f.runWithHooks(nil)
	assertError(t, err, nil)

	for _, run := range []journal.Run{stale, f.getStoredRun(stale)} {
		returned, err := flows.AbandonWithoutRollback(t.Context(), f.journal, run)
		assertError(t, err, nil)
		f.assertStatus(returned, journal.Done)
		f.assertStatus(f.getStoredRun(run), journal.Done)
	}
}
