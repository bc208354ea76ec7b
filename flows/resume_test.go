package flows_test

import (
	"strings"
	"testing"

	"mcp-connect/flows"
	"mcp-connect/internal/apperror"
	"mcp-connect/journal"
)

func TestResumeRepeatsOnlyTheInterruptedStep(t *testing.T) {
	f := setUpFixture(t)
	first, second := &job{}, &job{}
	first.hooks = hooks{"a": func() error { first.data.Note = "from a"; return nil }, "b": simulateKill}
	_, err := f.runJob(t.Context(), first)
	assertError(t, err, errKilled)

	second.data.Note = "from the second command"
	run, err := f.runJob(t.Context(), second)
	assertError(t, err, nil)
	f.assertEffects("a", "b", "b", "c")
	f.assertHistory(run, "start>a done>b resume>b done>c done>end")
	if second.data.Note != "from a" {
		t.Errorf("resumed with the data %q", second.data.Note)
	}
}

func TestResumesWithoutProgressAreCapped(t *testing.T) {
	f := setUpFixture(t)
	for range 4 {
		f.killAt("a")
	}
	for range 6 { // the count starts again with the step: one attempt and five resumes
		f.killAt("b")
	}
	f.effects = nil
	run, err := f.runWithHooks(nil)
	assertError(t, err, apperror.RunRefused)
	f.assertEffects()

	_, err = f.AbandonRun(t.Context(), f.journal, run, &job{})
	assertError(t, err, nil)
	_, err = f.runWithHooks(nil)
	assertError(t, err, nil)
	f.assertEffects("undo b", "undo a", "a", "b", "c")
}

// incompatibleChanges make a run that was interrupted at b incompatible with the machine.
var incompatibleChanges = map[string]func(*journal.Run){
	"newer version":   func(run *journal.Run) { run.Version++ },
	"undecodable run": func(run *journal.Run) { run.Version = -1 },
	"earlier version with an unknown undo": func(run *journal.Run) {
		run.Version--
		run.EnteredStates[0] = "gone"
	},
	"unknown state":             func(run *journal.Run) { run.State = "gone" },
	"unknown undo":              func(run *journal.Run) { run.EnteredStates[0] = "gone" },
	"state with no undo":        func(run *journal.Run) { run.EnteredStates[0] = "end" },
	"state with no step":        func(run *journal.Run) { run.State = "end" },
	"state with no resume time": func(run *journal.Run) { run.Status = journal.Parked },
	"data of other shape":       func(run *journal.Run) { run.Data = []byte(`{"Note":1}`) },
}

func forEachIncompatibleRun(t *testing.T, test func(*testing.T, *fixture, journal.Run)) {
	t.Parallel()
	for name, change := range incompatibleChanges {
		t.Run(name, func(t *testing.T) {
			f := setUpFixture(t)
			run := f.killAt("b")
			change(&run)
			assertError(t, f.journal.Commit(t.Context(), &run, "b", "change", ""), nil)
			f.effects = nil
			test(t, f, run)
		})
	}
}

func TestIncompatibleRunIsRefusedUntilAbandoned(t *testing.T) {
	forEachIncompatibleRun(t, func(t *testing.T, f *fixture, run journal.Run) {
		_, err := f.runWithHooks(nil)
		assertError(t, err, apperror.RunRefused)
		if action := apperror.FromError(err).Action; !strings.Contains(action, "journal abandon "+run.ID) {
			t.Errorf("the action is %q", action)
		}
		_, err = f.ResumeRun(t.Context(), f.journal, run, &job{})
		assertError(t, err, apperror.RunRefused)

		_, err = f.AbandonRun(t.Context(), f.journal, run, &job{})
		assertError(t, err, nil)
		f.assertStatus(run, journal.Abandoned)
		f.assertEffects()
	})
}

func TestIncompatibleRunDoesNotBlockUnjournaledFlow(t *testing.T) {
	forEachIncompatibleRun(t, func(t *testing.T, f *fixture, run journal.Run) {
		f.AllowUnjournaled = true
		_, err := f.runWithHooks(nil)
		assertError(t, err, nil)
		f.assertStatus(run, journal.Abandoned)
		f.assertEffects("a", "b", "c")
	})
}

func TestSupersedeEndsOnlyNamedFlowsOnTheSubject(t *testing.T) {
	f := setUpFixture(t)
	own := f.killAt("b")
	storeRun := func(flow, subject string) journal.Run {
		run := journal.Run{Flow: flow, Subject: subject, State: "a", Status: journal.Active}
		assertError(t, f.journal.Commit(t.Context(), &run, "", "start", ""), nil)
		return run
	}
	superseded := storeRun("superseded", subject.Name)
	otherSubject := storeRun("superseded", "other")
	otherFlow := storeRun("unrelated", subject.Name)

	f.Supersedes = []string{"superseded"}
	_, err := f.runWithHooks(nil)
	assertError(t, err, nil)
	f.assertHistory(superseded, "start>a supersede>abandoned")
	f.assertStatus(superseded, journal.Abandoned)
	f.assertStatus(otherSubject, journal.Active)
	f.assertStatus(otherFlow, journal.Active)
	f.assertStatus(own, journal.Done)
}

func TestAbandonRunRollsBack(t *testing.T) {
	f := setUpFixture(t)
	run := f.killAt("b")
	_, err := f.AbandonRun(t.Context(), f.journal, run, &job{hooks: hooks{"undo a": returnError(errUndo)}})
	assertError(t, err, errUndo)
	for range 2 { // the second finds it ended
		_, err = f.AbandonRun(t.Context(), f.journal, run, &job{})
		assertError(t, err, nil)
	}
	f.assertEffects("a", "b", "undo b", "undo a", "undo a")
	f.assertHistory(run, "start>a done>b abandon>abandoned undo b>abandoned undo a>abandoned")
	f.assertStatus(run, journal.Abandoned)
}

func TestAbandonWithoutRollbackCallsNoUndo(t *testing.T) {
	f := setUpFixture(t)
	run, err := flows.AbandonWithoutRollback(t.Context(), f.journal, f.killAt("b"))
	assertError(t, err, nil)
	f.assertStatus(run, journal.Abandoned)
	f.assertEffects("a", "b")
}

func TestResumeRunRereadsStoredRun(t *testing.T) {
	f := setUpFixture(t)
	stale := f.killAt("b")
	for range 2 {
		run, err := f.ResumeRun(t.Context(), f.journal, stale, &job{})
		if err != nil || run.Status != journal.Done {
			t.Fatalf("the run is %s: %v", run.Status, err)
		}
	}
	f.assertEffects("a", "b", "b", "c")

	stale.ID = "pruned"
	_, err := f.ResumeRun(t.Context(), f.journal, stale, &job{})
	assertError(t, err, apperror.RunRefused)
}
