package cli

import (
	"mcp-connect/internal/app/state"
	"mcp-connect/internal/mcp/policy"
)

// warnOfMisspelledServer prints the policy's patterns that were probably meant for server.
func (a *app) warnOfMisspelledServer(server *state.Server) {
	if a.JSON || a.isBridge { // their stderr is structured
		return
	}
	for _, warning := range server.Host.ListPolicyWarnings(server.Config.Name) {
		if warning.Server == server.Config.Name {
			a.printNotice("Warning: %s.", warning.Message)
		}
	}
}

func getWarningMessages(warnings []policy.Warning) []string {
	var messages []string
	for _, warning := range warnings {
		messages = append(messages, warning.Message)
	}
	return messages
}
