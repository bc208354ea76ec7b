package runs

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"mcp-connect/flows"
	"mcp-connect/internal/app/state"
	"mcp-connect/internal/apperror"
	"mcp-connect/journal"
)

// ResumeRuns resumes the run with the ID runID or, if that is empty, every interrupted
// run. A failure does not stop the other runs: the first one is returned with the result.
// The result is nil if the runs could not be selected.
func ResumeRuns(ctx context.Context, host *state.Host, runID string, options Options) (*Result, error) {
	runs, err := selectRuns(ctx, host, runID)
	if err != nil {
		return nil, err
	}
	errs := make([]error, len(runs))
	for i, run := range runs {
		runs[i], errs[i] = resumeRun(ctx, host, run, options)
	}
	for i, run := range runs {
		if errs[i] == nil || run.Status.IsTerminal() {
			continue
		}
		// A later run may have ended this one: a remove abandons the login of its server.
		if current, err := host.Journal.GetRun(ctx, run.ID); err == nil && current.Status == journal.Abandoned {
			runs[i] = current
			errs[i] = nil
		}
	}
	return newResult(host, runs), cmp.Or(errs...)
}

// AbandonRun rolls back the run with the ID runID, as far as possible, and ends it. The
// result is nil if there is no such run.
func AbandonRun(ctx context.Context, host *state.Host, runID string, options Options) (*Result, error) {
	if runID == "" {
		return nil, apperror.NewInvalidInput("the run's id is empty").WithAction("see `%s`", formatListCommand(host))
	}
	run, err := findRun(ctx, host, runID)
	if err != nil {
		return nil, err
	}
	run, err = abandonRun(ctx, host, run, options)
	return newResult(host, []journal.Run{run}), err
}

func selectRuns(ctx context.Context, host *state.Host, runID string) ([]journal.Run, error) {
	if runID != "" {
		run, err := findRun(ctx, host, runID)
		return []journal.Run{run}, err
	}
	runs, err := host.Journal.ListUnfinishedRuns(ctx)
	return slices.DeleteFunc(runs, func(run journal.Run) bool { return !host.IsInterrupted(run) }), err
}

func findRun(ctx context.Context, host *state.Host, runID string) (journal.Run, error) {
	run, err := host.Journal.GetRun(ctx, runID)
	if errors.Is(err, journal.ErrRunNotFound) {
		return run, apperror.NewInvalidInput("no run has that id").WithAction("see `%s`", formatListCommand(host))
	}
	return run, err
}

func formatListCommand(host *state.Host) string { return host.FormatCommand("journal", "runs") }

func resumeRun(ctx context.Context, host *state.Host, run journal.Run, options Options) (journal.Run, error) {
	resumer, err := newResumer(ctx, host, run, options)
	if err != nil {
		return run, apperror.FromError(err).
			WithAction("run the original command again, or `%s`", host.FormatCommand("journal", "abandon", run.ID))
	}
	return resumer.ResumeRun(ctx, host.Journal, run)
}

func abandonRun(ctx context.Context, host *state.Host, run journal.Run, options Options) (journal.Run, error) {
	if resumer, err := newResumer(ctx, host, run, options); err == nil {
		return resumer.AbandonRun(ctx, host.Journal, run)
	}
	// A run whose job cannot be built must still be removable.
	unlock, err := host.Journal.TryLock(run.Lock, "abandon")
	if err != nil {
		return run, err
	}
	defer unlock()
	return flows.AbandonWithoutRollback(ctx, host.Journal, run)
}
