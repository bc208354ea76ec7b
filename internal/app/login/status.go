package login

import (
	"context"

	"mcp-connect/internal/app/connector"
	"mcp-connect/internal/app/state"
	"mcp-connect/internal/app/token"
	"mcp-connect/internal/mcp/policy"
)

// A Status describes the login and the connection of a server.
type Status struct {
	Login     token.LoginStatus
	ToolCount int
	// ConnectionError is set if the tools could not be listed.
	ConnectionError error
	PolicyWarnings  []policy.Warning
}

// GetStatus tests the login by listing the server's tools, which refreshes the token if that is due.
func GetStatus(ctx context.Context, server *state.Server, options connector.ClientOptions) Status {
	client := connector.NewClient(server, options)
	defer client.Close()
	tools, err := client.ListTools(ctx)
	return Status{
		Login:           client.Tokens.GetLoginStatus(),
		ToolCount:       len(tools),
		ConnectionError: err,
		PolicyWarnings:  append(server.Host.ListPolicyWarnings(server.Config.Name), server.ListToolWarnings()...),
	}
}
