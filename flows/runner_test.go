package flows_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"mcp-connect/flows"
	"mcp-connect/internal/apperror"
	"mcp-connect/journal"
	"mcp-connect/steps"
)

func setUpFixture(t *testing.T) *fixture {
	t.Parallel()
	return newFixture(t, t.TempDir())
}

func TestIntentIsCommittedBeforeEachEffect(t *testing.T) {
	f := setUpFixture(t)
	h := hooks{}
	for _, name := range []string{"a", "b", "c"} {
		h[name] = func() error {
			run := f.getLatestRun()
			if run.State != name || run.Status != journal.Active || !f.journal.IsLocked(run.Lock) {
				t.Errorf("during %s the journal has %+v, or the lock is free", name, run)
			}
			return nil
		}
	}
	run, err := f.runWithHooks(h)
	assertError(t, err, nil)
	f.assertEffects("a", "b", "c")
	f.assertHistory(run, "start>a done>b done>c done>end")
	f.assertStatus(run, journal.Done)
}

func TestNothingStartsWithoutTheJournal(t *testing.T) {
	f := setUpFixture(t)
	assertError(t, f.breakJournal(), nil)
	_, err := f.runWithHooks(nil)
	assertError(t, err, apperror.StateUnavailable)
	f.assertEffects()
}

func TestFailedWriteStopsBeforeTheNextEffect(t *testing.T) {
	f := setUpFixture(t)
	_, err := f.runWithHooks(hooks{"a": f.breakJournal})
	assertError(t, err, apperror.StateUnavailable)
	f.assertEffects("a")

	f.restoreJournal()
	run, err := f.runWithHooks(nil)
	assertError(t, err, nil)
	f.assertHistory(run, "start>a resume>a done>b done>c done>end")
}

func TestUnjournaledRunContinuesAfterJournalError(t *testing.T) {
	f := setUpFixture(t)
	f.AllowUnjournaled = true
	for _, h := range []hooks{{"a": f.breakJournal}, nil} { // lost midway, then from the start
		f.effects = nil
		if run, err := f.runWithHooks(h); err != nil || run.Status != journal.Done {
			t.Fatalf("the run is %s: %v", run.Status, err)
		}
		f.assertEffects("a", "b", "c")
	}
}

func TestFailureUndoesInReverse(t *testing.T) {
	f := setUpFixture(t)
	f.States[1].Undo = nil
	run, err := f.runWithHooks(hooks{"c": returnError(errStep)})
	assertError(t, err, errStep)
	f.assertEffects("a", "b", "c", "undo c", "undo a")
	f.assertHistory(run, "start>a done>b done>c fail>failed undo c>failed undo a>failed")
	if run := f.getStoredRun(run); run.Status != journal.Failed || run.Code != string(errStep.Code) {
		t.Errorf("stored %+v", run)
	}
}

func TestUnfinishedUndoIsFinishedBeforeANewRun(t *testing.T) {
	f := setUpFixture(t)
	first := &job{hooks: hooks{"b": returnError(errStep), "undo a": returnError(errUndo)}}
	first.data.Note = "old"
	old, err := f.runJob(t.Context(), first)
	assertError(t, err, errStep)
	f.assertStatus(old, journal.Undoing)

	second := &job{}
	notes := ""
	note := func() error { notes += second.data.Note + " "; return nil }
	second.data.Note = "new"
	second.hooks = hooks{"undo a": note, "a": note}
	run, err := f.runJob(t.Context(), second)
	assertError(t, err, nil)
	f.assertEffects("a", "b", "undo b", "undo a", "undo a", "a", "b", "c")
	f.assertStatus(old, journal.Failed)
	f.assertStatus(run, journal.Done)
	if notes != "old new " {
		t.Errorf("the undo and the new run saw the data %q", notes)
	}
}

func TestParkedRunWaitsUntilResumeTime(t *testing.T) {
	f := setUpFixture(t)
	f.States[1].GetResumeTime = func(j *job) time.Time { return j.data.ResumeTime }
	j := &job{}
	j.data.ResumeTime = time.Now().Add(time.Hour)
	for _, j := range []*job{j, {}} {
		run, err := f.runJob(t.Context(), j)
		isParked := run.Status == journal.Parked
		if err != nil || !isParked || time.Until(run.Deadline) < time.Minute || f.journal.IsLocked(run.Lock) {
			t.Fatalf("expected a parked run and a free lock, actual %+v: %v", run, err)
		}
		f.assertHistory(run, "start>a done>b")
	}
	f.assertEffects("a")
}

func TestWakingDoesNotCountAsResume(t *testing.T) {
	f := setUpFixture(t)
	const polls = 8 // more than the resume limit
	b := &f.States[1]
	pollCount := 0
	b.On[steps.RetryLater] = "b"
	b.GetResumeTime = func(*job) time.Time { return time.Time{} }
	b.Do = func(*job, context.Context) (steps.Event, error) {
		pollCount++
		if pollCount <= polls {
			return steps.RetryLater, nil
		}
		return steps.Done, nil
	}
	for range polls + 1 {
		_, err := f.runWithHooks(nil)
		assertError(t, err, nil)
	}
	f.assertHistory(f.getLatestRun(), "start>a done>b "+strings.Repeat("later>b wake>b ", polls)+"done>c done>end")
}

func TestCancelledRunIsResumedNotUndone(t *testing.T) {
	f := setUpFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	// Step a completes after the cancellation and is committed; step b returns ctx.Err().
	_, err := f.runJob(ctx, &job{hooks: hooks{"a": func() error { cancel(); return nil }, "b": ctx.Err}})
	assertError(t, err, apperror.Cancelled)

	_, err = f.runJob(ctx, &job{})
	assertError(t, err, context.Canceled)
	f.assertEffects("a", "b")

	run, err := f.runWithHooks(nil)
	assertError(t, err, nil)
	f.assertHistory(run, "start>a done>b resume>b done>c done>end")
}

func TestEventWithoutEdgeIsInternalError(t *testing.T) {
	f := setUpFixture(t)
	f.States[0].On = nil
	_, err := f.runWithHooks(nil)
	assertError(t, err, apperror.Internal)
	f.assertEffects("a")
}

func TestHeldLockNamesItsHolder(t *testing.T) {
	f := setUpFixture(t)
	other := f.Machine
	other.Name = "other"
	_, err := f.runWithHooks(hooks{"a": func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		_, err := other.Run(ctx, f.journal, flows.Subject{Name: "neighbour", Lock: subject.Name}, &job{})
		assertError(t, err, apperror.Busy)
		if holder := fmt.Sprintf("test (pid %d)", os.Getpid()); !strings.Contains(err.Error(), holder) {
			t.Errorf("%q does not name %s", err, holder)
		}
		return nil
	}})
	assertError(t, err, nil)
	f.assertEffects("a", "b", "c")
}
