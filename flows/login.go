package flows

import (
	"mcp-connect/journal"
	"mcp-connect/steps"
)

// Login parks until the user approves or denies it, and activates the token only after the server has
// accepted it.
var Login = registerMachine(Machine[*steps.Login]{
	Name: "login", Version: 1, Supersedes: []string{"logout", "refresh"},
	RestartAfterFailedResume: true, // a pending login may have expired
	States: []State[*steps.Login]{
		{
			Name: "requested", Do: (*steps.Login).RequestAuthorization, Undo: (*steps.Login).DiscardPending,
			On: Edges{steps.AuthorizationPending: "pending", steps.Granted: "granted"},
		},
		{
			Name: "pending", Do: (*steps.Login).PollGrant, GetResumeTime: (*steps.Login).GetNextPollTime,
			On: Edges{
				steps.RetryLater: "pending", steps.Granted: "granted",
				steps.Expired: "expired", steps.Denied: "denied",
			},
		},
		{
			Name: "granted", Do: (*steps.Login).VerifyCredential, GetResumeTime: (*steps.Login).GetNextPollTime,
			On: Edges{steps.RetryLater: "granted", steps.Done: "verified"},
		},
		{
			Name: "verified", Do: (*steps.Login).ActivateCredential, GetResumeTime: (*steps.Login).GetNextPollTime,
			On: Edges{steps.RetryLater: "verified", steps.Done: "active"},
		},
		{Name: "active", End: journal.Done},
		{Name: "expired", End: journal.Failed},
		{Name: "denied", End: journal.Failed},
	},
})
