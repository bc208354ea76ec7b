package flows

import (
	"context"
	"slices"

	"mcp-connect/journal"
)

// A Result describes how a request was run.
type Result struct {
	// Run is the request's run. It has no ID if the request was not started or resumed.
	Run journal.Run
	// Resumed is set if Run was unfinished from an earlier call with the same request.
	Resumed bool
	// PreviousRuns are the unfinished runs on the subject that had to end before Run could
	// start, each with the status that it reached: completed, failed or abandoned. After
	// an error, the last one may still be unfinished.
	PreviousRuns []journal.Run
}

// Run runs job on subject until the run ends or parks; see [Machine.RunRequest]. The
// error is that of the last step, and the run's status indicates whether it is permanent.
// If an unfinished run prevents the request, Run returns that run.
func (m *Machine[J]) Run(ctx context.Context, j *journal.Journal, subject Subject, job J) (journal.Run, error) {
	result, err := m.RunRequest(ctx, j, subject, job)
	if count := len(result.PreviousRuns); err != nil && result.Run.Flow == "" && count > 0 {
		return result.PreviousRuns[count-1], err
	}
	return result.Run, err
}

// RunRequest runs job on subject until the run ends or parks. If the subject has an
// unfinished run of the same request, it resumes that run. It completes or rolls back
// an unfinished run of another request, and then starts a new run.
//
// Unfinished runs of other flows on the subject are abandoned if m.Supersedes names them, and
// otherwise ignored. The caller can end them with [Resumer.FinishRun].
func (m *Machine[J]) RunRequest(ctx context.Context, j *journal.Journal, subject Subject, job J) (Result, error) {
	r := &request[J]{driver: m.newDriver(j, job), subject: subject}
	unfinishedRuns, releaseLocks, err := r.lockSubject(ctx)
	if err != nil {
		return Result{}, err
	}
	defer releaseLocks()
	err = r.executeRequest(ctx, unfinishedRuns)
	return r.result, err
}

// A request is one call of RunRequest. Its driver is for the new run.
type request[J Job] struct {
	*driver[J]
	subject Subject
	result  Result
}

// lockSubject acquires the locks of the request and of the subject's unfinished runs, and
// returns those runs. They can be listed reliably only under the subject's lock. If one
// needs more locks, all are released and acquired again, to preserve the lock order.
func (r *request[J]) lockSubject(ctx context.Context) (runs []journal.Run, releaseLocks func(), err error) {
	lockNames := []string{r.subject.getLockName()}
	for {
		releaseLocks, err = r.acquireLocks(ctx, r.journal, r.job, lockNames...)
		if err != nil {
			return nil, nil, err
		}
		runs, err = r.journal.ListUnfinishedRuns(ctx)
		if err := r.handleJournalError(err); err != nil {
			releaseLocks()
			return nil, nil, err
		}
		runs = slices.DeleteFunc(runs, func(run journal.Run) bool { return run.Subject != r.subject.Name })
		heldCount := len(lockNames)
		for _, run := range runs {
			if run.Flow == r.Name && !slices.Contains(lockNames, run.Lock) {
				lockNames = append(lockNames, run.Lock)
			}
		}
		if len(lockNames) == heldCount {
			return runs, releaseLocks, nil
		}
		releaseLocks()
	}
}

func (r *request[J]) executeRequest(ctx context.Context, unfinishedRuns []journal.Run) error {
	if r.Prepare != nil {
		if err := r.Prepare(r.job, ctx); err != nil {
			return err
		}
	}
	var resumableRun journal.Run
	for _, run := range unfinishedRuns {
		if run.Flow == r.Name && r.canResume(run) {
			resumableRun = run
		} else if err := r.endPreviousRun(ctx, run); err != nil {
			return err
		}
	}
	if resumableRun.ID == "" {
		return r.startRun(ctx)
	}

	restoreRecord := saveRecord(r.job)
	run, err := r.resumeLockedRun(ctx, r.journal, resumableRun, r.job)
	if run.Status == journal.Failed && r.RestartAfterFailedResume {
		r.result.PreviousRuns = append(r.result.PreviousRuns, run)
		restoreRecord()
		return r.startRun(ctx)
	}
	r.result.Run = run
	r.result.Resumed = true
	return err
}

// canResume reports whether run, which is of this flow, is to be resumed as the request's run.
func (r *request[J]) canResume(run journal.Run) bool {
	run = r.migrateRun(run)
	switch {
	case run.Status == journal.Undoing, run.Version != r.Version, r.checkCompatible(run, r.job) != nil:
		return false
	case r.AllowUnjournaled && checkResumeCount(run) != nil:
		return false
	case r.IsSameRequest == nil:
		return true
	}
	storedJob, err := decodeJob[J](run)
	return err == nil && r.IsSameRequest(r.job, storedJob)
}

// endPreviousRun ends an unfinished run that the request does not resume, unless the
// run is of an unrelated flow.
func (r *request[J]) endPreviousRun(ctx context.Context, run journal.Run) (err error) {
	switch {
	case run.Flow == r.Name && !r.mustSupersede(run):
		run, err = r.finishLockedRun(ctx, r.journal, run, r.job)
	case run.Flow == r.Name, slices.Contains(r.Supersedes, run.Flow):
		run, err = commitAbandoned(ctx, r.journal, run, supersedeEvent)
		err = r.handleJournalError(err)
	default:
		return nil
	}
	r.result.PreviousRuns = append(r.result.PreviousRuns, run)
	return err
}

// mustSupersede reports whether run would be refused although this flow must not be blocked.
func (r *request[J]) mustSupersede(run journal.Run) bool {
	return r.AllowUnjournaled && (r.checkCompatible(r.migrateRun(run), r.job) != nil || checkResumeCount(run) != nil)
}

func (r *request[J]) startRun(ctx context.Context) error {
	r.run = journal.Run{
		Flow:    r.Name,
		Version: r.Version,
		Server:  r.subject.Server,
		Subject: r.subject.Name,
		Lock:    r.subject.getLockName(),
	}
	err := r.enterState(ctx, startEvent, r.States[0], nil)
	if err == nil {
		err = r.runSteps(ctx)
	}
	r.result.Run = r.run
	return err
}
