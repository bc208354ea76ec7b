package mcp

import (
	"context"

	"mcp-connect/internal/mcp/wire"
)

// An Authenticator provides the login operations of one Server. After an operation completes a
// login, the Server's next request uses it.
type Authenticator interface {
	// UsesLogin reports whether the server is known to need an interactive login.
	UsesLogin() bool
	// StartLogin starts a login, or returns the pending one.
	StartLogin(ctx context.Context) (LoginProgress, error)
	// PollLogin polls the pending login that has sessionID, and completes it if the user has
	// approved it.
	PollLogin(ctx context.Context, sessionID string) (LoginProgress, error)
}

// LoginProgress is the state of a login.
type LoginProgress struct {
	// Report is a JSON object for the agent.
	Report wire.Raw
	// QRCode is an image for the user to scan, or nil.
	QRCode     []byte
	QRMIMEType string
}
