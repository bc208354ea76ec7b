package flows

import (
	"mcp-connect/journal"
	"mcp-connect/steps"
)

// Repair has no undo steps, because a rollback would restore a broken cache entry.
var Repair = registerMachine(Machine[*steps.Repair]{
	Name: "repair", Version: 1, AcquireLock: (*steps.Repair).AcquireLock,
	States: []State[*steps.Repair]{
		{Name: "locked", Do: (*steps.Repair).CheckPreconditions, On: Edges{steps.Done: "checked"}},
		{Name: "checked", Do: (*steps.Repair).QuarantineEntry, On: Edges{steps.Done: "set_aside"}},
		{
			Name: "set_aside", Do: (*steps.Repair).ReinstallPackages, GetResumeTime: getZeroTime[*steps.Repair],
			On: Edges{steps.Done: "reinstalled", steps.RetryLater: "set_aside"},
		},
		{Name: "reinstalled", Do: (*steps.Repair).RestoreData, On: Edges{steps.Done: "data_restored"}},
		{Name: "data_restored", Do: (*steps.Repair).ProbeEntry, On: Edges{steps.Done: "entry_probed"}},
		{Name: "entry_probed", Do: (*steps.Repair).ProbeLaunch, On: Edges{steps.Done: "probed"}},
		{Name: "probed", End: journal.Done},
	},
})
