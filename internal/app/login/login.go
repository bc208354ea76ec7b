// Package login has the use cases login, poll, logout and status.
package login

import (
	"context"

	"mcp-connect/internal/app/state"
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
	"mcp-connect/internal/auth/credentials"
)

// A Prompter interacts with the user during LogIn.
type Prompter interface {
	// ReadAPIKey prompts for the API key of the named server.
	ReadAPIKey(serverName string) (string, error)
	// AwaitLogin shows the authorization prompt of progress, and waits until pending ends.
	AwaitLogin(pending *Login, progress Progress) error
}

// A Request is the input of LogIn.
type Request struct {
	// Method is empty to select it from the server's metadata.
	Method auth.Source
	// Store, if set, becomes the configured credential store.
	Store credentials.StoreKind
	// NoWait returns a pending login instead of waiting for the user.
	NoWait   bool
	Prompter Prompter
}

// LogIn logs in to server, or continues its pending login.
func LogIn(ctx context.Context, server *state.Server, request Request) (Progress, error) {
	if err := server.Host.SelectAndSaveStore(ctx, request.Store); err != nil {
		return Progress{}, err
	}
	options := Options{Method: request.Method}
	if request.Method == auth.SourceAPIKey {
		key, err := readAPIKey(ctx, server, request.Prompter)
		if err != nil {
			return Progress{}, err
		}
		options.Key = key
	}
	pending, err := StartLogin(ctx, server, options)
	if err != nil {
		return Progress{}, err
	}
	progress, err := pending.PreparePrompt(ctx)
	if err != nil || request.NoWait || pending.IsDone() {
		return progress, err
	}
	err = request.Prompter.AwaitLogin(pending, progress)
	return pending.GetProgress(), err
}

// readAPIKey returns the key from the environment or the user. It prompts only if the key can be stored.
func readAPIKey(ctx context.Context, server *state.Server, prompter Prompter) (key string, err error) {
	if err := server.Host.Vault.CheckWritable(ctx); err != nil {
		return "", err
	}
	key = server.GetEnvironmentKey()
	if key == "" {
		if key, err = prompter.ReadAPIKey(server.Config.Name); err != nil {
			return "", err
		}
	}
	if !auth.IsVisibleASCII(key) {
		return "", apperror.NewInvalidInput(
			"the key holds a space, a line break or a character that a header cannot carry").
			WithAction(`give the key alone, without "Bearer"`)
	}
	return key, nil
}
