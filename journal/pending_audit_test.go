package journal

import (
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

// commitDeadline is the documented bound on the age of an uncommitted audit record.
const commitDeadline = 250 * time.Millisecond

func newCallAudit(name, outcome string) Audit {
	return Audit{Action: "tool_call", Name: name, Outcome: outcome}
}

func assertAuditRows(t *testing.T, j *Journal, expected ...string) {
	t.Helper()
	var rows []string
	for _, r := range collectRecords(t, j, Filter{}) {
		rows = append(rows, fmt.Sprint(r.Seq, " ", r.Audit.Name, " ", r.Audit.Outcome, " ", r.Provisional))
	}
	assertEqual(t, rows, expected)
}

func TestSlowCallIsCommittedInFlightThenReplaced(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		j := newTestJournal(t, Options{})
		auditor := j.NewAuditor()
		first := auditor.BeginAudit("docs", newCallAudit("first", "unknown"))
		synctest.Sleep(batchDelay / 2)
		auditor.BeginAudit("docs", newCallAudit("second", "unknown"))
		synctest.Sleep(commitDeadline - batchDelay/2)
		assertAuditRows(t, j, "1 first unknown true", "2 second unknown true")

		first.FinishAudit(newCallAudit("first", "ok"))
		synctest.Sleep(commitDeadline)
		assertAuditRows(t, j, "2 second unknown true", "3 first ok false")
		assertNoError(t, auditor.Close())
	})
}

func TestFastCallsWriteOneRecordEach(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const callCount = 20
		j := newTestJournal(t, Options{})
		auditor := j.NewAuditor()
		var expected []string
		for i := range callCount { // a call is in flight at every commit
			pending := auditor.BeginAudit("docs", newCallAudit("quick", "unknown"))
			synctest.Sleep(37 * time.Millisecond)
			pending.FinishAudit(newCallAudit("quick", "ok"))
			expected = append(expected, fmt.Sprint(i+1, " quick ok false"))
		}
		assertNoError(t, auditor.Close())
		assertAuditRows(t, j, expected...)
	})
}

func TestCloseCommitsCallsInFlight(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	auditor := j.NewAuditor()
	auditor.BeginAudit("docs", newCallAudit("slow", "unknown"))
	assertNoError(t, auditor.Close())
	assertAuditRows(t, j, "1 slow unknown true")
}

func TestFinishDeletesNothingFromARecreatedJournal(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	auditor := j.NewAuditor()
	pending := auditor.BeginAudit("docs", newCallAudit("slow", "unknown"))
	assertNoError(t, auditor.Flush(t.Context()))
	assertNoError(t, os.Remove(j.path))
	auditor.QueueRecord("docs", newCallAudit("other", "ok"))
	pending.FinishAudit(newCallAudit("slow", "ok"))
	assertNoError(t, auditor.Close())
	assertAuditRows(t, j, "1 other ok false", "2 slow ok false")
}
