package flows

import (
	"mcp-connect/journal"
	"mcp-connect/steps"
)

// Logout revokes a grant before it deletes its tokens, so that a failure never leaves a valid grant that
// cannot be revoked.
var Logout = registerMachine(Machine[*steps.Logout]{
	Name: "logout", Version: 1, Supersedes: []string{"login", "refresh"},
	States: []State[*steps.Logout]{
		{Name: "requested", Do: (*steps.Logout).RevokeGrants, On: Edges{steps.Done: "revoked"}},
		{Name: "revoked", Do: (*steps.Logout).ClearCredentials, On: Edges{steps.Done: "cleared"}},
		{Name: "cleared", End: journal.Done},
	},
})
