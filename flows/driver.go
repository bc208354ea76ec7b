package flows

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/looplab/fsm"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/platform/failpoint"
	"mcp-connect/journal"
	"mcp-connect/steps"
)

// A driver advances one run. Its caller holds the run's locks.
type driver[J Job] struct {
	*Machine[J]
	journal *journal.Journal
	job     J
	run     journal.Run
	// unjournaled is set after a journal error that Machine.AllowUnjournaled permits.
	unjournaled bool
}

func (m *Machine[J]) newDriver(j *journal.Journal, job J) *driver[J] {
	return &driver[J]{Machine: m, journal: j, job: job}
}

// resumeRun continues a run that was parked or interrupted.
func (d *driver[J]) resumeRun(ctx context.Context) error {
	next := d.run
	event := resumeEvent
	if d.run.Status == journal.Parked {
		state, _ := d.findState(d.run.State)
		if time.Now().Before(state.GetResumeTime(d.job)) {
			return nil
		}
		next.Status = journal.Active
		next.Deadline = time.Time{}
		event = wakeEvent
	} else {
		next.ResumeCount++
	}
	if err := d.commitRun(ctx, next, event, nil); err != nil {
		return err
	}
	return d.runSteps(ctx)
}

// runSteps runs steps until the run ends or parks, and rolls it back if it fails.
func (d *driver[J]) runSteps(ctx context.Context) error {
	var stepErr error
	for d.run.Status == journal.Active {
		state, _ := d.findState(d.run.State)
		var event steps.Event
		failpoint.MarkPoint(d.Name, state.Name, "before-effect")
		event, stepErr = state.Do(d.job, ctx)
		failpoint.MarkPoint(d.Name, state.Name, "after-effect")

		if stepErr != nil && event == "" {
			if ctx.Err() != nil {
				return apperror.FromError(ctx.Err()) // the run stays active, so it can be resumed
			}
			event = failEvent
		}
		if err := d.fireEvent(ctx, event, stepErr); err != nil {
			return err
		}
	}
	rollbackErr := d.rollBack(ctx)
	if stepErr != nil {
		return stepErr // the cause of the failure has priority over rollbackErr
	}
	return rollbackErr
}

// abandonRun rolls the run back and ends it. The run may have an earlier version, whose
// current state the machine no longer defines.
func (d *driver[J]) abandonRun(ctx context.Context) error {
	if d.run.Status != journal.Undoing || d.run.Version != d.Version {
		d.run.Version = d.Version // the job's record is committed in the current format
		state, _ := d.findState(abandonedState)
		if err := d.enterState(ctx, abandonEvent, state, nil); err != nil {
			return err
		}
	}
	return d.rollBack(ctx)
}

// rollBack undoes the entered states in reverse order, if the run's status is Undoing.
func (d *driver[J]) rollBack(ctx context.Context) error {
	terminalState, _ := d.findState(d.run.State)
	for d.run.Status == journal.Undoing {
		lastIndex := len(d.run.EnteredStates) - 1
		state, _ := d.findState(d.run.EnteredStates[lastIndex])
		failpoint.MarkPoint(d.Name, state.Name, "before-undo")
		if err := state.Undo(d.job, ctx); err != nil {
			return err
		}
		failpoint.MarkPoint(d.Name, state.Name, "after-undo")

		next := d.run
		next.EnteredStates = next.EnteredStates[:lastIndex]
		next.ResumeCount = 0
		if lastIndex == 0 {
			next.Status = terminalState.End
		}
		if err := d.commitRun(ctx, next, steps.Event("undo "+state.Name), nil); err != nil {
			return err
		}
	}
	return nil
}

// fireEvent commits the transition for event. The FSM is rebuilt from the stored state
// each time, because looplab/fsm leaves a cancelled transition pending permanently.
func (d *driver[J]) fireEvent(ctx context.Context, event steps.Event, cause error) error {
	var commitErr error
	machine := fsm.NewFSM(d.run.State, d.listTransitions(), fsm.Callbacks{
		"before_event": func(_ context.Context, transition *fsm.Event) {
			destination, _ := d.findState(transition.Dst)
			commitErr = d.enterState(ctx, event, destination, cause)
			if commitErr != nil {
				transition.Cancel(commitErr)
			}
		},
	})
	err := machine.Event(context.WithoutCancel(ctx), string(event))
	_, isSelfTransition := errors.AsType[fsm.NoTransitionError](err)
	if commitErr != nil || err == nil || isSelfTransition {
		return commitErr
	}
	return apperror.New(apperror.Internal, apperror.StageJournal,
		"the %s flow has no edge for %q from %s", d.Name, event, d.run.State).
		WithAction("report this as a bug")
}

// enterState commits the transition to state.
func (d *driver[J]) enterState(ctx context.Context, event steps.Event, state State[J], cause error) error {
	next := d.run
	next.State = state.Name
	next.Status = journal.Active
	next.Deadline = time.Time{}
	next.ResumeCount = 0
	switch {
	case state.End == journal.Done:
		next.Status = journal.Done
	case state.End != "":
		next.Code = string(apperror.GetCode(cause))
		next.Status = state.End
		if len(next.EnteredStates) > 0 {
			next.Status = journal.Undoing
		}
	case state.GetResumeTime != nil:
		resumeTime := state.GetResumeTime(d.job)
		if event == steps.RetryLater || time.Now().Before(resumeTime) {
			next.Status = journal.Parked
			next.Deadline = resumeTime
		}
	}
	if state.Undo != nil && !slices.Contains(next.EnteredStates, state.Name) {
		next.EnteredStates = append(slices.Clip(next.EnteredStates), state.Name)
	}
	return d.commitRun(ctx, next, event, cause)
}

// commitRun commits next with the job's record, and only then makes it the driver's run.
func (d *driver[J]) commitRun(ctx context.Context, next journal.Run, event steps.Event, cause error) (err error) {
	next.Data, err = json.Marshal(d.job.Record())
	if err != nil {
		return err
	}
	if aliased, ok := any(d.job).(interface{ Alias() string }); ok {
		next.Alias = aliased.Alias()
	}
	if !d.unjournaled {
		failpoint.MarkPoint(d.Name, next.State, "before-commit")
		// A finished effect is committed even if ctx is cancelled. The journal has its own timeout.
		code := string(apperror.GetCode(cause))
		err = d.journal.Commit(context.WithoutCancel(ctx), &next, d.run.State, string(event), code)
		if err := d.handleJournalError(err); err != nil {
			return err
		}
		failpoint.MarkPoint(d.Name, next.State, "after-commit")
	}
	d.run = next
	return nil
}

// handleJournalError returns err, unless the machine allows the run to continue unjournaled.
func (d *driver[J]) handleJournalError(err error) error {
	if err != nil && d.AllowUnjournaled {
		d.unjournaled = true
		return nil
	}
	return err
}
