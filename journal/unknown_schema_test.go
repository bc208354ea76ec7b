package journal

import (
	"encoding/json"
	"testing"
	"time"

	"mcp-connect/internal/apperror"
)

// newIntactJournal returns a journal that fails the test if it is treated as corrupt.
func newIntactJournal(t *testing.T) *Journal {
	return newTestJournal(t, Options{OnCorruption: func(string) { t.Error("the journal was treated as corrupt") }})
}

func TestValueOfAnotherTypeIsAnErrorAndIsKept(t *testing.T) {
	t.Parallel()
	j, ctx := newIntactJournal(t), t.Context()
	assertNoError(t, j.OpenTable[string]("pin").SetValue(ctx, "docs", "text"))

	numbers := j.OpenTable[int]("pin")
	_, _, err := numbers.GetValue(ctx, "docs")
	assertErrorIs(t, err, apperror.StateUnavailable)
	_, err = numbers.ListRows(ctx, "")
	assertErrorIs(t, err, apperror.StateUnavailable)
	assertErrorIs(t, numbers.UpdateValue(ctx, "docs", func(*int, bool) bool { return true }), apperror.StateUnavailable)

	value, _, err := j.OpenTable[string]("pin").GetValue(ctx, "docs")
	assertNoError(t, err)
	assertEqual(t, value, "text")
}

func TestUnknownRecordsAreSkippedAndPrunedInOrder(t *testing.T) {
	t.Parallel()
	j := newIntactJournal(t)
	for _, data := range []string{`{"kind":"metric"}`, `{"kind":"audit","action":7}`, `[]`} {
		assertNoError(t, j.runWrite(t.Context(), func(s *store) error { return s.appendRecord([]byte(data), nil) }))
	}
	writeAuditRecords(t, j, 1)
	countRecords := func() int {
		count, err := j.runRead(t.Context(), func(s *store) (int, error) { return s.records.Stats().KeyN, nil })
		assertNoError(t, err)
		return count
	}
	assertEqual(t, listSeqs(collectRecords(t, j, Filter{})), []uint64{4})
	assertEqual(t, countRecords(), 4)

	assertNoError(t, j.runWrite(t.Context(), func(s *store) error {
		return s.pruneRecords(time.Now().Add(time.Hour), 100)
	}))
	assertEqual(t, countRecords(), 0)
}

func TestRunWithUnknownSchemaIsListedAndCanBeAbandoned(t *testing.T) {
	t.Parallel()
	j := newIntactJournal(t)
	id := commitTestRun(t, j, Run{Flow: "login", Version: 1, Status: Active}).ID
	stored := `{"id":"` + id + `","flow":"login","version":1,"entered":{"a":1},"status":"active","last":1}`
	assertNoError(t, j.runWrite(t.Context(), func(s *store) error {
		return putJSON(s.runs, encodeSeq(1), json.RawMessage(stored))
	}))

	runs, err := j.ListUnfinishedRuns(t.Context())
	assertNoError(t, err)
	assertEqual(t, runs, []Run{{ID: id, Flow: "login", Version: unknownVersion, Status: Active}})

	runs[0].Status = Abandoned
	commitTestRun(t, j, runs[0])
	runs, err = j.ListUnfinishedRuns(t.Context())
	assertNoError(t, err)
	assertEqual(t, len(runs), 0)
}
