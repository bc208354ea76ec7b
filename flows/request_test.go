package flows_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"mcp-connect/flows"
	"mcp-connect/journal"
)

// setUpRequestFixture returns a fixture in which a job's Note identifies its request.
func setUpRequestFixture(t *testing.T) *fixture {
	f := setUpFixture(t)
	f.IsSameRequest = func(job, storedJob *job) bool { return job.data.Note == storedJob.data.Note }
	return f
}

func newJob(note string, h hooks) *job {
	j := &job{hooks: h}
	j.data.Note = note
	return j
}

func (f *fixture) runRequest(j *job) (flows.Result, error) {
	return f.RunRequest(f.t.Context(), f.journal, subject, j)
}

// assertResult checks that result is of a completed run.
func assertResult(t *testing.T, result flows.Result, expectedResumed bool, expectedPrevious ...journal.Status) {
	t.Helper()
	var actualPrevious []journal.Status
	for _, run := range result.PreviousRuns {
		actualPrevious = append(actualPrevious, run.Status)
	}
	if result.Run.Status != journal.Done || result.Resumed != expectedResumed {
		t.Errorf("status %s and Resumed %t, expected done and %t", result.Run.Status, result.Resumed, expectedResumed)
	}
	if !slices.Equal(actualPrevious, expectedPrevious) {
		t.Errorf("previous runs %q, expected %q", actualPrevious, expectedPrevious)
	}
}

func TestSameRequestResumesUnfinishedRun(t *testing.T) {
	f := setUpRequestFixture(t)
	interrupted := f.killAt("b")
	result, err := f.runRequest(&job{})
	assertError(t, err, nil)
	assertResult(t, result, true)
	f.assertHistory(interrupted, "start>a done>b resume>b done>c done>end")
	f.assertEffects("a", "b", "b", "c")
}

func TestOtherRequestCompletesUnfinishedRunFirst(t *testing.T) {
	f := setUpRequestFixture(t)
	f.killAt("b")
	var notes []string
	requested := newJob("other", nil)
	requested.hooks = hooks{"c": func() error {
		notes = append(notes, requested.data.Note)
		return nil
	}}
	result, err := f.runRequest(requested)
	assertError(t, err, nil)
	assertResult(t, result, false, journal.Done)
	f.assertEffects("a", "b", "b", "c", "a", "b", "c")
	if expected := []string{"", "other"}; !slices.Equal(notes, expected) {
		t.Errorf("the runs had the data %q, expected %q", notes, expected)
	}
}

// failOnce returns a hook that returns err on its first call only.
func failOnce(err error) func() error {
	return func() error {
		result := err
		err = nil
		return result
	}
}

func TestOtherRequestStartsAfterUnfinishedRunFails(t *testing.T) {
	f := setUpRequestFixture(t)
	f.killAt("b")
	result, err := f.runRequest(newJob("other", hooks{"b": failOnce(errStep)}))
	assertError(t, err, nil)
	assertResult(t, result, false, journal.Failed)
	f.assertEffects("a", "b", "b", "undo b", "undo a", "a", "b", "c")
}

func TestOtherRequestDoesNotStartWhileRollbackFails(t *testing.T) {
	f := setUpRequestFixture(t)
	interrupted := f.killAt("b")
	result, err := f.runRequest(newJob("other", hooks{"b": returnError(errStep), "undo a": returnError(errUndo)}))
	assertError(t, err, errStep)
	f.assertStatus(interrupted, journal.Undoing)
	f.assertEffects("a", "b", "b", "undo b", "undo a")
	if result.Run.ID != "" {
		t.Errorf("started %+v, expected no run", result.Run)
	}
}

func TestOtherRequestRollsBackParkedRun(t *testing.T) {
	f := setUpRequestFixture(t)
	f.States[1].GetResumeTime = func(j *job) time.Time { return j.data.ResumeTime }
	parked := &job{}
	parked.data.ResumeTime = time.Now().Add(time.Hour)
	_, err := f.runRequest(parked)
	assertError(t, err, nil)

	result, err := f.runRequest(newJob("other", nil))
	assertError(t, err, nil)
	assertResult(t, result, false, journal.Abandoned)
	f.assertEffects("a", "undo b", "undo a", "a", "b", "c")
}

func TestOtherRequestRollsBackRunAtResumeLimit(t *testing.T) {
	f := setUpRequestFixture(t)
	for range 6 {
		f.killAt("a")
	}
	f.effects = nil
	result, err := f.runRequest(newJob("other", nil))
	assertError(t, err, nil)
	assertResult(t, result, false, journal.Abandoned)
	f.assertEffects("undo a", "a", "b", "c")
}

func TestFinishRunCompletesRunOnce(t *testing.T) {
	f := setUpFixture(t)
	interrupted := f.killAt("b")
	for range 2 {
		_, err := f.NewResumer(&job{}).FinishRun(t.Context(), f.journal, interrupted)
		assertError(t, err, nil)
	}
	f.assertStatus(interrupted, journal.Done)
	f.assertEffects("a", "b", "b", "c")
}

func TestFailedResumeRestartsOnlyIfConfigured(t *testing.T) {
	f := setUpFixture(t)
	f.killAt("b")
	_, err := f.runRequest(&job{hooks: hooks{"b": failOnce(errStep)}})
	assertError(t, err, errStep)

	f.killAt("b")
	f.RestartAfterFailedResume = true
	result, err := f.runRequest(&job{hooks: hooks{"b": failOnce(errStep)}})
	assertError(t, err, nil)
	assertResult(t, result, false, journal.Failed)
}

func TestPrepareRunsUnderLockAndCanRefuse(t *testing.T) {
	f := setUpFixture(t)
	interrupted := f.killAt("b")
	f.Prepare = func(*job, context.Context) error {
		if !f.journal.IsLocked(subject.Name) {
			t.Error("Prepare was called without the subject's lock")
		}
		return errStep
	}
	_, err := f.runRequest(&job{})
	assertError(t, err, errStep)
	f.assertHistory(interrupted, "start>a done>b")
}
