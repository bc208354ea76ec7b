// Package runs lists, resumes and abandons the runs of every flow, and describes the flows.
package runs

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"mcp-connect/flows"
	"mcp-connect/internal/app/state"
	"mcp-connect/internal/apperror"
	"mcp-connect/journal"
)

// A Summary describes a run, without its data.
type Summary struct {
	ID     string `json:"id"`
	Flow   string `json:"flow"`
	Server string `json:"server,omitempty"`
	State  string `json:"state"`
	// Status is a journal.Status, or "interrupted".
	Status    string    `json:"status"`
	Code      string    `json:"code,omitempty"`
	UpdatedAt time.Time `json:"updated"`
}

// A Result holds the runs that were listed, resumed or abandoned.
type Result struct {
	Runs []Summary `json:"runs"`
}

func newResult(host *state.Host, runs []journal.Run) *Result {
	result := &Result{Runs: []Summary{}}
	for _, run := range runs {
		summary := Summary{
			ID:        run.ID,
			Flow:      run.Flow,
			Server:    run.Server,
			State:     run.State,
			Status:    string(run.Status),
			Code:      run.Code,
			UpdatedAt: run.UpdatedAt,
		}
		if host.IsInterrupted(run) {
			summary.Status = "interrupted"
		}
		result.Runs = append(result.Runs, summary)
	}
	return result
}

// ListRuns returns every unfinished run, then the finished ones among the latest limit runs.
func ListRuns(ctx context.Context, host *state.Host, limit int) (*Result, error) {
	if limit < 0 {
		return nil, apperror.NewInvalidInput("--limit is negative").WithAction("give the number of runs to list")
	}
	unfinishedRuns, err := host.Journal.ListUnfinishedRuns(ctx)
	if err != nil {
		return nil, err
	}
	latestRuns, err := host.Journal.ListRuns(ctx, limit)
	if err != nil {
		return nil, err
	}
	finishedRuns := slices.DeleteFunc(latestRuns, func(run journal.Run) bool { return !run.Status.IsTerminal() })
	return newResult(host, append(unfinishedRuns, finishedRuns...)), nil
}

// ReadRecords returns the transitions and audit records that match filter, oldest first.
func ReadRecords(
	ctx context.Context, host *state.Host, filter journal.Filter,
) (iter.Seq2[journal.Record, error], error) {
	if filter.Flow != "" && flows.FindFlow(filter.Flow) == nil {
		return nil, newUnknownFlowError()
	}
	return host.Journal.Records(ctx, filter), nil
}

// A Graph is the state diagram of a flow.
type Graph struct {
	Flow    string `json:"flow"`
	Mermaid string `json:"mermaid"`
}

// RenderGraph returns the state diagram of the flow with the given name.
func RenderGraph(flowName string) (Graph, error) {
	flow := flows.FindFlow(flowName)
	if flow == nil {
		return Graph{}, newUnknownFlowError()
	}
	return Graph{Flow: flowName, Mermaid: strings.TrimSpace(flow.RenderGraph())}, nil
}

// ListFlowNames returns the sorted names of the flows.
func ListFlowNames() []string { return flows.ListNames() }

func newUnknownFlowError() error {
	return apperror.NewInvalidInput("there is no such flow").
		WithAction("choose one of %s", strings.Join(ListFlowNames(), ", "))
}
