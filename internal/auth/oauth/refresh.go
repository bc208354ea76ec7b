package oauth

import (
	"context"
	"net/url"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
)

var errClientRejected = newConfigError("the authorization server rejected the configured client's secret or key")

// RefreshCredential implements auth.Provider.
func (p *Provider) RefreshCredential(ctx context.Context, credential *auth.Credential) (*auth.Credential, error) {
	if credential.Source == auth.SourceClientCredentials {
		return p.requestClientCredentials(ctx, credential)
	}
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {credential.RefreshToken}}
	// The parameter is optional, but some servers derive the token's audience from it.
	setIfNotEmpty(form, "scope", credential.Scope)
	response, err := p.requestToken(ctx, credential.Client, form)
	if form.Has("scope") && response.isScopeRejected() {
		form.Del("scope")
		response, err = p.requestToken(ctx, credential.Client, form)
	}
	switch {
	case err == nil:
		return response.toCredential(credential.Source, credential.Client, credential.Scope)
	case response.isClientRejected() && p.isConfiguredClient(credential.Client):
		// The grant may be valid, and another process may have the correct secret.
		return nil, auth.AddReason(errClientRejected, auth.GetReason(err))
	case response.isGrantRejected():
		return nil, auth.AddReason(auth.ErrInvalidGrant, auth.GetReason(err))
	}
	return nil, err
}

// isScopeRejected reports whether the scope parameter may be why the server rejected a refresh request,
// without redeeming its token.
func (response endpointResponse) isScopeRejected() bool {
	if response.isTransientError() {
		return false
	}
	description := response.GetDescription()
	refersToToken := containsAny(description, "token") && !containsAny(description, "scope")
	return response.Error == "invalid_scope" ||
		response.Error == "invalid_request" && !refersToToken && !response.isClientRejected()
}

func (p *Provider) requestClientCredentials(ctx context.Context, previous *auth.Credential) (*auth.Credential, error) {
	form := url.Values{"grant_type": {"client_credentials"}}
	setIfNotEmpty(form, "scope", previous.Scope)
	response, err := p.requestToken(ctx, previous.Client, form)
	switch {
	case err == nil:
		return response.toCredential(previous.Source, previous.Client, previous.Scope)
	case response.isClientRejected() || response.isBareUnauthorized() ||
		response.Error == "invalid_grant" || response.Error == "unauthorized_client":
		rejection := apperror.New(apperror.AuthExpired, apperror.StageLogin,
			"the authorization server rejected the client's credentials").
			WithAction(`check "client_id" and its secret or key in the config`)
		if code := auth.SanitizeCode(string(response.Error)); code != "" {
			rejection.Message += " (" + code + ")"
		}
		return nil, auth.AddReason(rejection, auth.GetReason(err))
	}
	return nil, err
}
