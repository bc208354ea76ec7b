package flows

import (
	"encoding/json"
	"reflect"
	"slices"

	"mcp-connect/internal/apperror"
	"mcp-connect/journal"
)

// maxResumeCount limits the consecutive resumes of a run that commits no transition.
const maxResumeCount = 5

// isEarlierVersion reports whether run was stored by an earlier version of the machine.
// The journal gives a negative version to a run that it cannot decode.
func (m *Machine[J]) isEarlierVersion(run journal.Run) bool {
	return run.Version >= 0 && run.Version < m.Version
}

// migrateRun returns run converted to the machine's version, or unchanged if
// Machine.Migrate does not convert it.
func (m *Machine[J]) migrateRun(run journal.Run) journal.Run {
	if m.Migrate == nil || !m.isEarlierVersion(run) {
		return run
	}
	migrated := run
	migrated.EnteredStates = slices.Clone(run.EnteredStates)
	if !m.Migrate(&migrated) {
		return run
	}
	migrated.Version = m.Version
	return migrated
}

// hasUndoSteps reports whether the machine can undo every state that run has entered.
func (m *Machine[J]) hasUndoSteps(run journal.Run) bool {
	return !slices.ContainsFunc(run.EnteredStates, func(name string) bool {
		state, _ := m.findState(name)
		return state.Undo == nil
	})
}

// hasCurrentState reports whether the machine defines run's state, in a way that is
// consistent with run's status.
func (m *Machine[J]) hasCurrentState(run journal.Run) bool {
	state, _ := m.findState(run.State)
	switch run.Status {
	case journal.Undoing:
		return state.End != ""
	case journal.Parked:
		return state.GetResumeTime != nil
	default:
		return state.Do != nil
	}
}

// checkCompatible returns an error unless the machine can roll run back and, if run has
// the machine's version, resume it. It does not change job.
func (m *Machine[J]) checkCompatible(run journal.Run, job J) error {
	isCurrent := run.Version == m.Version
	switch {
	case !isCurrent && !m.isEarlierVersion(run):
		return newRefusedError(run, "was stored by a newer release")
	case !m.hasUndoSteps(run), isCurrent && !m.hasCurrentState(run):
		return newRefusedError(run, "has a state that this release does not define")
	case !isCurrent && len(run.EnteredStates) == 0:
		return nil // there is nothing to undo, so the data is not needed
	}
	restoreRecord := saveRecord(job)
	defer restoreRecord()
	return loadRecord(run, job)
}

func checkResumeCount(run journal.Run) error {
	if run.ResumeCount >= maxResumeCount {
		return newRefusedError(run, "has been interrupted too often at the same step")
	}
	return nil
}

func newRefusedError(run journal.Run, reason string) error {
	return apperror.New(apperror.RunRefused, apperror.StageJournal,
		"the unfinished %s %s %s", run.Flow, run.ID, reason).
		WithAction("run `mcp-connect journal abandon %s`, then start again", run.ID)
}

// loadRecord replaces job's record with the data of run.
func loadRecord(run journal.Run, job Job) error {
	reflect.ValueOf(job.Record()).Elem().SetZero()
	if json.Unmarshal(run.Data, job.Record()) != nil {
		return newRefusedError(run, "has data that this release cannot read")
	}
	return nil
}

// saveRecord returns a function that restores job's record to its current value.
func saveRecord(job Job) (restore func()) {
	record := reflect.ValueOf(job.Record()).Elem()
	saved := reflect.ValueOf(record.Interface())
	return func() { record.Set(saved) }
}

// decodeJob returns a new job in which only the record is set, from the data of run.
// J must be a pointer to a struct.
func decodeJob[J Job](run journal.Run) (J, error) {
	job, _ := reflect.TypeAssert[J](reflect.New(reflect.TypeFor[J]().Elem()))
	return job, loadRecord(run, job)
}
