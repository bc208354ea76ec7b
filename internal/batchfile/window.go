package batchfile

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/apperror/recovery"
)

const (
	// cancellationTimeout is how long in-flight calls continue after Ctrl-C, since they may be billed.
	cancellationTimeout = 5 * time.Second
	// coalesceInterval is how long to wait for more completions, so that they share one sync and one commit.
	coalesceInterval = time.Millisecond
	// maxConsecutiveUnknown calls without a response stop a batch. Otherwise an outage behind a proxy would
	// give every line the status unknown.
	maxConsecutiveUnknown = 3
)

// A Window is a sliding window over the calls that have no result. Each result is written as soon as its
// call completes. A Window is not safe for concurrent use.
type Window struct {
	results      *Results
	sendCall     func(context.Context, Call) Result
	readNextCall func() (Call, error, bool)
	stopReading  func()
	completions  chan completion

	inFlightLines      []int  // calls that are queued, or sent and without a result
	queuedCalls        []Call // not yet sent
	runningCount       int
	consecutiveUnknown int
	stopErr            error // why no more calls are queued
}

type completion struct {
	Result
	writeErr error
}

// NewWindow returns an empty Window, which must be closed.
func NewWindow(in *Input, results *Results, send func(context.Context, Call) Result) *Window {
	w := &Window{results: results, sendCall: send, completions: make(chan completion)}
	w.readNextCall, w.stopReading = iter.Pull2(in.ReadCalls())
	return w
}

// QueueCalls queues calls until size are in the window, and reports whether it has any. stopErr, if not nil,
// is why the remaining calls are not queued.
func (w *Window) QueueCalls(ctx context.Context, size int) (hasCalls bool, stopErr error) {
	for w.stopErr == nil && w.runningCount+len(w.queuedCalls) < size {
		call, err, more := w.readNextCall()
		if !more {
			break
		}
		if err == nil && w.results.HasResult(call.Line) {
			continue
		}
		w.stopErr = cmp.Or(err, ctx.Err())
		if w.stopErr == nil {
			w.queuedCalls = append(w.queuedCalls, call)
			w.inFlightLines = append(w.inFlightLines, call.Line)
		}
	}
	return w.runningCount+len(w.queuedCalls) > 0, w.stopErr
}

// ListInFlightLines returns the line numbers of the queued or sent calls that have no result, except those
// known not to have run.
func (w *Window) ListInFlightLines() []int { return slices.Clone(w.inFlightLines) }

// SendQueuedCalls sends each queued call in its own goroutine.
func (w *Window) SendQueuedCalls(ctx context.Context) {
	for _, call := range w.queuedCalls {
		w.runningCount++
		go func() {
			defer recovery.RecoverPanic()
			completed := completion{Result: w.executeCall(ctx, call)}
			if completed.GetStatus() != NotRun {
				completed.writeErr = w.results.AppendResult(completed.Result)
			}
			w.completions <- completed
		}()
	}
	w.queuedCalls = nil
}

func (w *Window) executeCall(ctx context.Context, call Call) Result {
	if ctx.Err() != nil {
		return Result{Call: call, Err: ctx.Err()}
	}
	callCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stopWatching := context.AfterFunc(ctx, func() { time.AfterFunc(cancellationTimeout, cancel) })
	defer stopWatching()
	return w.sendCall(callCtx, call)
}

// WaitForCompletion waits for one call to complete, and then up to coalesceInterval for others.
func (w *Window) WaitForCompletion() {
	w.recordCompletion(<-w.completions)
	for deadline := time.After(coalesceInterval); w.runningCount > 0; {
		select {
		case completed := <-w.completions:
			w.recordCompletion(completed)
		case <-deadline:
			return
		}
	}
}

func (w *Window) recordCompletion(completed completion) {
	w.runningCount--
	if completed.writeErr != nil {
		w.stopErr = cmp.Or(w.stopErr, completed.writeErr)
		return
	}
	w.inFlightLines = slices.DeleteFunc(w.inFlightLines, func(line int) bool { return line == completed.Line })
	switch completed.GetStatus() {
	case NotRun:
		w.stopErr = cmp.Or(w.stopErr, completed.Err)
	case Unknown:
		w.consecutiveUnknown++
		if w.consecutiveUnknown == maxConsecutiveUnknown && w.stopErr == nil {
			last := apperror.FromError(completed.Err)
			w.stopErr = apperror.New(
				last.Code, last.Stage, "%d calls in a row got no response: %s", maxConsecutiveUnknown, last.Message,
			).
				WithAction("run the command again to resume")
		}
	default:
		w.consecutiveUnknown = 0
	}
}

// Close waits for the in-flight calls.
func (w *Window) Close() {
	for w.runningCount > 0 {
		w.WaitForCompletion()
	}
	w.stopReading()
}
