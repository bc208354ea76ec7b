package flows

import (
	"context"
	"errors"

	"mcp-connect/internal/apperror"
	"mcp-connect/journal"
	"mcp-connect/steps"
)

// A Resumer is a machine with a job for its stored runs, independent of the job's type.
type Resumer struct {
	ResumeRun, AbandonRun func(context.Context, *journal.Journal, journal.Run) (journal.Run, error)
	// FinishRun completes or rolls back a run, so that another request can start. The error is nil
	// if the run has ended, even with a failure.
	FinishRun func(context.Context, *journal.Journal, journal.Run) (journal.Run, error)
}

// NewResumer pairs m with job, whose record is loaded from the run.
func (m *Machine[J]) NewResumer(job J) Resumer {
	return Resumer{
		ResumeRun: func(ctx context.Context, j *journal.Journal, run journal.Run) (journal.Run, error) {
			return m.ResumeRun(ctx, j, run, job)
		},
		AbandonRun: func(ctx context.Context, j *journal.Journal, run journal.Run) (journal.Run, error) {
			return m.AbandonRun(ctx, j, run, job)
		},
		FinishRun: func(ctx context.Context, j *journal.Journal, run journal.Run) (journal.Run, error) {
			return m.finishRun(ctx, j, run, job)
		},
	}
}

// ResumeRun resumes run until it ends or parks. A run of an earlier version that cannot
// be migrated is rolled back. A run that has already ended is returned unchanged, with
// its data loaded into job.
func (m *Machine[J]) ResumeRun(ctx context.Context, j *journal.Journal, run journal.Run, job J) (journal.Run, error) {
	run, releaseLocks, err := m.lockRun(ctx, j, run, job)
	if err != nil {
		return run, err
	}
	defer releaseLocks()
	if run.Status.IsTerminal() {
		return run, loadRecord(m.migrateRun(run), job)
	}
	return m.resumeLockedRun(ctx, j, run, job)
}

// AbandonRun rolls an unfinished run back and ends it. A run that this release cannot
// read is ended without a rollback.
func (m *Machine[J]) AbandonRun(ctx context.Context, j *journal.Journal, run journal.Run, job J) (journal.Run, error) {
	run, releaseLocks, err := m.lockRun(ctx, j, run, job)
	if err != nil {
		return run, err
	}
	defer releaseLocks()
	if run.Status.IsTerminal() {
		return run, nil
	}
	d, err := m.loadDriver(j, run, job)
	if err != nil {
		return commitAbandoned(ctx, j, run, abandonEvent)
	}
	err = d.abandonRun(ctx)
	return d.run, err
}

// AbandonWithoutRollback ends an unfinished run for which no job can be built. A run that
// has already ended is returned unchanged. The caller holds run.Lock.
func AbandonWithoutRollback(ctx context.Context, j *journal.Journal, run journal.Run) (journal.Run, error) {
	current, err := j.GetRun(ctx, run.ID) // run may have been read before its lock was acquired
	if err != nil {
		return run, err
	}
	if current.Status.IsTerminal() {
		return current, nil
	}
	return commitAbandoned(ctx, j, current, abandonEvent)
}

// commitAbandoned ends run without a rollback.
func commitAbandoned(ctx context.Context, j *journal.Journal, run journal.Run, event steps.Event) (journal.Run, error) {
	next := run
	next.State = abandonedState
	next.Status = journal.Abandoned
	if err := j.Commit(ctx, &next, run.State, string(event), ""); err != nil {
		return run, err
	}
	return next, nil
}

// lockRun acquires the locks of run, and returns the run as it is stored at that time.
func (m *Machine[J]) lockRun(
	ctx context.Context, j *journal.Journal, run journal.Run, job J,
) (current journal.Run, releaseLocks func(), err error) {
	releaseLocks, err = m.acquireLocks(ctx, j, job, run.Lock)
	if err != nil {
		return run, nil, err
	}
	current, err = j.GetRun(ctx, run.ID)
	if errors.Is(err, journal.ErrRunNotFound) {
		err = apperror.New(apperror.RunRefused, apperror.StageJournal, "the journal no longer has run %s", run.ID).
			WithAction("run the command again")
	}
	if err != nil {
		releaseLocks()
		return run, nil, err
	}
	return current, releaseLocks, nil
}

// loadDriver returns a driver for run, migrated if possible, and loads its data into job.
func (m *Machine[J]) loadDriver(j *journal.Journal, run journal.Run, job J) (*driver[J], error) {
	d := m.newDriver(j, job)
	d.run = m.migrateRun(run)
	if err := m.checkCompatible(d.run, job); err != nil {
		return nil, err
	}
	_ = loadRecord(d.run, job) // checkCompatible has decoded the data, if it is needed
	return d, nil
}

// resumeLockedRun is ResumeRun for an unfinished run whose locks the caller holds.
func (m *Machine[J]) resumeLockedRun(
	ctx context.Context, j *journal.Journal, run journal.Run, job J,
) (journal.Run, error) {
	if err := checkResumeCount(run); err != nil {
		return run, err
	}
	d, err := m.loadDriver(j, run, job)
	if err != nil {
		return run, err
	}
	if d.run.Version == m.Version {
		err = d.resumeRun(ctx)
	} else {
		err = d.abandonRun(ctx)
	}
	return d.run, err
}

// finishRun is finishLockedRun for a run whose locks the caller does not hold.
func (m *Machine[J]) finishRun(ctx context.Context, j *journal.Journal, run journal.Run, job J) (journal.Run, error) {
	run, releaseLocks, err := m.lockRun(ctx, j, run, job)
	if err != nil {
		return run, err
	}
	defer releaseLocks()
	if run.Status.IsTerminal() {
		return run, nil
	}
	return m.finishLockedRun(ctx, j, run, job)
}

// finishLockedRun ends an unfinished run whose locks the caller holds, so that another
// request can start. It completes an interrupted run, and rolls back one that is parked
// or cannot be resumed. The error is nil if the run has ended, even with a failure.
// job's record is restored afterwards.
func (m *Machine[J]) finishLockedRun(
	ctx context.Context, j *journal.Journal, run journal.Run, job J,
) (journal.Run, error) {
	restoreRecord := saveRecord(job)
	defer restoreRecord()
	d, err := m.loadDriver(j, run, job)
	if err != nil {
		return run, err
	}
	resumeCountErr := checkResumeCount(run)
	if run.Status == journal.Undoing && resumeCountErr != nil {
		return run, resumeCountErr // the rollback itself is what keeps being interrupted
	}
	if d.run.Version == m.Version && run.Status != journal.Parked && resumeCountErr == nil {
		err := d.resumeRun(ctx)
		if d.run.Status.IsTerminal() {
			return d.run, nil
		}
		if d.run.Status != journal.Parked || ctx.Err() != nil {
			return d.run, getInterruptionError(ctx, err)
		}
	}
	err = d.abandonRun(ctx)
	return d.run, err
}

// getInterruptionError returns stepErr or, if that is nil, the error of ctx.
func getInterruptionError(ctx context.Context, stepErr error) error {
	if stepErr != nil {
		return stepErr
	}
	return apperror.FromError(ctx.Err())
}
