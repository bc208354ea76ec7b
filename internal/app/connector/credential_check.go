package connector

import (
	"context"
	"errors"

	"mcp-connect/internal/app/state"
	"mcp-connect/internal/app/supervisor"
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/cache"
	"mcp-connect/internal/mcp/upstream"
	"mcp-connect/internal/mcp/wire"
)

// A singleTokenAuthorizer is an upstream.Authorizer that never refreshes or retries.
type singleTokenAuthorizer struct {
	token     string
	rejection *auth.Rejection
}

func (a *singleTokenAuthorizer) GetToken(context.Context) (string, error) { return a.token, nil }

func (a *singleTokenAuthorizer) HandleRejection(_ context.Context, rejection auth.Rejection) error {
	a.rejection = &rejection
	return newRejectedCredentialError(rejection.StatusCode)
}

func newRejectedCredentialError(statusCode int) error {
	return apperror.New(apperror.LoginFailed, apperror.StageLogin,
		"the server rejected the new credential with HTTP %d, so it was discarded", statusCode).
		WithAction("check the account or key, then log in again")
}

// listToolsWith lists all tools with the token of authorizer, which it tests with another list if the
// server has no tools. The policy does not apply, because the result goes only to the cache, and a
// disabled server may be logged in to.
func listToolsWith(
	ctx context.Context, server *state.Server, authorizer *singleTokenAuthorizer,
) ([]wire.Raw, *mcp.Info, error) {
	caller := &mcp.Caller{}
	connection := newConnection(server, supervisor.Options{Caller: caller, TestCredential: authorizer})
	defer connection.Close()
	info, err := connection.supervisor.GetInfo(ctx)
	if err != nil {
		return nil, nil, err
	}
	list := selectDeclaredList(info)
	listing, err := connection.supervisor.ListItems(ctx, caller, mcp.ListRequest{List: list})
	if list != wire.Tools {
		return nil, info, err
	}
	return listing.Items, info, err
}

// selectDeclaredList returns the first list that the server declares. The default is the tools, which some
// servers have without declaring them.
func selectDeclaredList(info *mcp.Info) wire.List {
	for _, list := range wire.Lists {
		if info.HasCapability(list.Capability) {
			return list
		}
	}
	return wire.Tools
}

// VerifyCredential tests a credential that is not in use yet, and caches the server's tools.
func VerifyCredential(
	ctx context.Context, server *state.Server, credential *auth.Credential,
) (toolCount int, err error) {
	authorizer := &singleTokenAuthorizer{token: credential.AccessToken}
	tools, info, err := listToolsWith(ctx, server, authorizer)
	if status, ok := errors.AsType[*upstream.StatusError](err); ok && status.IsAboutCredentials() {
		rejection := apperror.FromError(newRejectedCredentialError(status.Status))
		rejection.Message += "; its error text is: " + status.Reason
		err = rejection
	}
	if authorizer.rejection != nil {
		server.RecordChallenge(*authorizer.rejection, credential)
	}
	if err != nil {
		return 0, err
	}
	server.BindCacheToLogin(credential.LoginID)
	server.Cache.UpdateSummary(func(summary *cache.Summary) {
		summary.UsesLogin = true
		summary.Info = info
	})
	server.Cache.SetList(wire.Tools, tools)
	server.Cache.Save()
	return len(tools), nil
}

// probeChallenge returns the server's challenge to a request without a token. If the server lists
// its tools without one, it returns the cached challenge of an earlier call.
func probeChallenge(ctx context.Context, server *state.Server) (*auth.Challenge, error) {
	authorizer := &singleTokenAuthorizer{}
	_, _, err := listToolsWith(ctx, server, authorizer)
	switch {
	case authorizer.rejection != nil:
		return server.RecordChallenge(*authorizer.rejection, nil), nil
	case errors.Is(err, apperror.RemoteUnavailable), errors.Is(err, apperror.Timeout),
		errors.Is(err, apperror.Cancelled):
		return nil, err
	}
	return server.Cache.ReadChallenge(), nil
}
