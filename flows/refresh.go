package flows

import (
	"mcp-connect/journal"
	"mcp-connect/steps"
)

// Refresh replaces an access token. It continues without the journal, so that a full disk or a held
// journal lock never disconnects an agent.
var Refresh = registerMachine(Machine[*steps.Refresh]{
	Name: "refresh", Version: 1, AllowUnjournaled: true,
	States: []State[*steps.Refresh]{
		{
			Name: "locked", Do: (*steps.Refresh).ReloadCredential,
			On: Edges{steps.Stale: "reread", steps.Fresh: "fresh"},
		},
		{
			Name: "reread", Do: (*steps.Refresh).ExchangeToken,
			On: Edges{steps.Done: "exchanged", steps.NotLoaded: "locked"},
		},
		{
			Name: "exchanged", Do: (*steps.Refresh).SaveCredential,
			On: Edges{steps.Done: "saved", steps.NotLoaded: "locked"},
		},
		{Name: "saved", End: journal.Done},
		{Name: "fresh", End: journal.Done},
	},
})
