package flows_test

import (
	"testing"

	"mcp-connect/journal"
)

// storeEarlierRun leaves a run of version 1 in a state that version 2 calls b.
func storeEarlierRun(t *testing.T, f *fixture) journal.Run {
	run := f.killAt("b")
	run.State = "old_b"
	assertError(t, f.journal.Commit(t.Context(), &run, "b", "change", ""), nil)
	f.Version = 2
	f.effects = nil
	return run
}

func TestEarlierVersionIsMigratedAndResumed(t *testing.T) {
	f := setUpFixture(t)
	earlier := storeEarlierRun(t, f)
	f.Migrate = func(run *journal.Run) bool {
		run.State = "b"
		run.Data = []byte(`{"Note":"migrated"}`)
		return true
	}
	resumed := &job{}
	result, err := f.runRequest(resumed)
	assertError(t, err, nil)
	assertResult(t, result, true)
	f.assertEffects("b", "c")
	if version := f.getStoredRun(earlier).Version; version != 2 || resumed.data.Note != "migrated" {
		t.Errorf("version %d and data %q, expected 2 and the migrated data", version, resumed.data.Note)
	}
}

func TestEarlierVersionWithoutMigrationIsRolledBack(t *testing.T) {
	t.Parallel()
	for name, migrate := range map[string]func(*journal.Run) bool{
		"no hook": nil,
		"hook returns false": func(run *journal.Run) bool {
			run.EnteredStates[0] = "discarded change"
			return false
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUpFixture(t)
			storeEarlierRun(t, f)
			f.Migrate = migrate
			result, err := f.runRequest(&job{})
			assertError(t, err, nil)
			assertResult(t, result, false, journal.Abandoned)
			f.assertEffects("undo b", "undo a", "a", "b", "c")
		})
	}
}

func TestResumeRunRollsBackEarlierVersion(t *testing.T) {
	f := setUpFixture(t)
	earlier := storeEarlierRun(t, f)
	_, err := f.ResumeRun(t.Context(), f.journal, earlier, &job{hooks: hooks{"undo a": returnError(errUndo)}})
	assertError(t, err, errUndo)
	_, err = f.ResumeRun(t.Context(), f.journal, earlier, &job{})
	assertError(t, err, nil)
	f.assertStatus(earlier, journal.Abandoned)
	f.assertEffects("undo b", "undo a", "undo a")
}
