package flows

import (
	"mcp-connect/journal"
	"mcp-connect/steps"
)

// Batch loops in the state "intended". Each transition journals which calls have a result and
// which are sent next. A process that resumes the run first reconciles the results file.
var Batch = registerMachine(Machine[*steps.Batch]{
	Name: "batch", Version: 1,
	Prepare: (*steps.Batch).PrepareRun, FailIfLocked: true,
	States: []State[*steps.Batch]{
		{
			Name: "checked", Do: (*steps.Batch).ReconcileResults,
			On: Edges{steps.Done: "mended", steps.RetryLater: "stopped"},
		},
		{
			Name: "mended", Do: (*steps.Batch).QueueFirstCalls,
			On: Edges{
				steps.CallsPending: "intended", steps.Done: "answered",
				steps.RetryLater: "stopped", steps.StateLost: "checked",
			},
		},
		{
			Name: "intended", Do: (*steps.Batch).SendCalls,
			On: Edges{
				steps.CallsPending: "intended", steps.Done: "answered",
				steps.RetryLater: "stopped", steps.StateLost: "checked",
			},
		},
		{
			Name: "stopped", Do: (*steps.Batch).ReconcileResults, GetResumeTime: getZeroTime[*steps.Batch],
			On: Edges{steps.Done: "mended", steps.RetryLater: "stopped"},
		},
		{Name: "answered", End: journal.Done},
	},
})
