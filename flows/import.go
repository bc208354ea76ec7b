package flows

import (
	"mcp-connect/journal"
	"mcp-connect/steps"
)

// Import stores the secrets before the entries, so that no entry references a missing secret. The
// journal has neither, so an interrupted run completes only if all are written, and otherwise rolls back.
var Import = registerMachine(Machine[*steps.Import]{
	Name: "import", Version: 1,
	AcquireConfigLock: func(job *steps.Import) (func(), error) { return job.LockServers() },
	// A run without a plan has no input yet, so any request can continue it.
	IsSameRequest: func(_, storedJob *steps.Import) bool { return !storedJob.Data.IsPlanned() },
	States: []State[*steps.Import]{
		{Name: "requested", Do: (*steps.Import).PlanAddition, On: Edges{steps.Done: "planned"}},
		{
			Name: "planned", Do: (*steps.Import).StoreSecrets, Undo: (*steps.Import).UndoAddition,
			On: Edges{steps.Done: "secrets_stored"},
		},
		{Name: "secrets_stored", Do: (*steps.Import).WriteConfig, On: Edges{steps.Done: "config_written"}},
		{Name: "config_written", End: journal.Done},
	},
})
