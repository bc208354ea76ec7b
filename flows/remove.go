package flows

import (
	"mcp-connect/journal"
	"mcp-connect/steps"
)

// Remove edits the config first, because the other effects cannot be undone: if the edit fails, the
// server keeps its pending login and its secrets. The secrets are last, since revoking a grant may need one.
var Remove = registerMachine(Machine[*steps.Remove]{
	Name: "remove", Version: 1,
	IsSameRequest: func(job, storedJob *steps.Remove) bool {
		return job.Data.RemoveRequest == storedJob.Data.RemoveRequest
	},
	States: []State[*steps.Remove]{
		{Name: "requested", Do: (*steps.Remove).PlanRemoval, On: Edges{steps.Done: "planned"}},
		{Name: "planned", Do: (*steps.Remove).WriteConfig, On: Edges{steps.Done: "config_written"}},
		{Name: "config_written", Do: (*steps.Remove).CancelLogin, On: Edges{steps.Done: "login_cancelled"}},
		{Name: "login_cancelled", Do: (*steps.Remove).DeleteSecrets, On: Edges{steps.Done: "secrets_deleted"}},
		{Name: "secrets_deleted", End: journal.Done},
	},
})
