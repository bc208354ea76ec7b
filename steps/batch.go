package steps

import (
	"cmp"
	"context"
	"slices"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/batchfile"
	"mcp-connect/internal/config"
)

// CallsPending means that a Batch has calls in flight or queued.
const CallsPending Event = "intended"

// Batch sends the calls of a file, each at most once.
//
// A call is sent only once the journal lists it as in flight, and leaves that list
// only once its result is on disk or it is known not to have run. A call that is on
// the list and has no result may therefore have run, and no other without one has.
type Batch struct {
	Data BatchData

	Request BatchRequest
	// RetryUnknown repeats the calls that an earlier process left unknown.
	RetryUnknown   bool
	Input          *batchfile.Input
	Results        *batchfile.Results
	SendCall       func(context.Context, batchfile.Call) batchfile.Result
	ReportProgress func(batchfile.Counts)
	// Prepare sets Data, Results and SendCall, which depend on what earlier runs wrote.
	Prepare func(context.Context) error

	window *batchfile.Window // nil until this process has reconciled the results
}

// BatchData is the journaled data of a Batch. It identifies calls only by line number.
type BatchData struct {
	Request BatchRequest `json:"request"`
	// ResultCount is how many results the file has at least.
	ResultCount int   `json:"results"`
	InFlight    []int `json:"in_flight,omitempty"`
}

// A BatchRequest is the parameters of a batch, with the digests that detect a changed input or server.
type BatchRequest struct {
	Server      config.Selector `json:"server"`
	Account     string          `json:"account"`
	Fingerprint string          `json:"fingerprint"`
	InputPath   string          `json:"input"`
	Digest      string          `json:"input_digest"`
	OutputPath  string          `json:"out"`
	Parallel    int             `json:"parallel"`
	Timeout     config.Duration `json:"timeout,omitzero"`
	NoValidate  bool            `json:"no_validate,omitzero"`
}

// Record returns what the journal keeps.
func (b *Batch) Record() any { return &b.Data }

// Alias lets a finished run be found by its results file.
func (b *Batch) Alias() string { return b.Data.Request.OutputPath }

// PrepareRun calls Prepare. The runner holds the lock on the results file.
func (b *Batch) PrepareRun(ctx context.Context) error { return b.Prepare(ctx) }

// ShouldSend reports whether the call on a line is one that this process would send.
func (b *Batch) ShouldSend(line int) bool {
	if b.RetryUnknown {
		return !b.Results.HasKnownOutcome(line)
	}
	return !b.Results.HasResult(line) && !slices.Contains(b.Data.InFlight, line)
}

// ReconcileResults reports as unknown the calls that an earlier process left in flight.
func (b *Batch) ReconcileResults(context.Context) (Event, error) {
	b.Data.Request = b.Request
	if err := b.Results.Open(); err != nil {
		return "", err
	}
	appendErr := b.appendInterruptedResults()
	syncErr := b.Results.Sync()
	if err := cmp.Or(appendErr, syncErr); err != nil {
		return RetryLater, err
	}
	counts := b.Results.GetCounts()
	if b.RetryUnknown {
		counts.Unknown = 0 // journal the lower count before the file shrinks
	}
	b.Data.ResultCount = counts.GetTotal()
	b.Data.InFlight = nil
	b.window = batchfile.NewWindow(b.Input, b.Results, b.SendCall)
	return Done, nil
}

func (b *Batch) appendInterruptedResults() error {
	remainingLines := slices.DeleteFunc(slices.Clone(b.Data.InFlight), b.Results.HasResult)
	for call, err := range b.Input.ReadCalls() {
		if err != nil || len(remainingLines) == 0 {
			return err
		}
		if i := slices.Index(remainingLines, call.Line); i >= 0 {
			if err := b.Results.AppendResult(batchfile.NewInterruptedResult(call)); err != nil {
				return err
			}
			remainingLines = slices.Delete(remainingLines, i, i+1)
		}
	}
	return nil
}

// QueueFirstCalls queues the first calls of this process.
func (b *Batch) QueueFirstCalls(ctx context.Context) (Event, error) {
	if b.window == nil {
		return StateLost, nil
	}
	if b.RetryUnknown && b.Results.GetCounts().Unknown > 0 {
		if err := b.Results.RemoveUnknownResults(); err != nil {
			return RetryLater, err
		}
	}
	return b.queueCalls(ctx)
}

// SendCalls sends the calls that have just been journaled, and waits until some call ends.
// All that end together share one sync of the results and one commit.
func (b *Batch) SendCalls(ctx context.Context) (Event, error) {
	if b.window == nil { // another process sent them, or was about to
		return StateLost, nil
	}
	b.window.SendQueuedCalls(ctx)
	b.window.WaitForCompletion()
	resultCount := b.Results.GetCounts().GetTotal()
	if err := b.Results.Sync(); err != nil {
		return RetryLater, err
	}
	b.Data.ResultCount = resultCount
	return b.queueCalls(ctx)
}

// queueCalls fills the window and sets Data.InFlight, which is journaled before any call is sent.
func (b *Batch) queueCalls(ctx context.Context) (Event, error) {
	b.ReportProgress(b.Results.GetCounts())
	hasPendingCalls, stopErr := b.window.QueueCalls(ctx, b.Request.Parallel)
	b.Data.InFlight = b.window.ListInFlightLines()
	if hasPendingCalls {
		return CallsPending, nil
	}
	// Calls whose results could not be written have run, so the file must not look unused.
	if len(b.Data.InFlight) == 0 || b.Results.GetCounts().GetTotal() > 0 {
		truncateErr := b.Results.TruncatePartialLine()
		stopErr = cmp.Or(stopErr, truncateErr)
	}
	if stopErr != nil {
		return RetryLater, apperror.FromError(stopErr)
	}
	return Done, nil
}

// Close waits for the calls that a failure left in flight, which still write their results.
func (b *Batch) Close() {
	if b.window != nil {
		b.window.Close()
	}
}
