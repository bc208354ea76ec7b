package oauth

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"mcp-connect/internal/auth"
)

// RevokeCredential implements auth.Provider. It succeeds if the server has no revocation endpoint.
func (p *Provider) RevokeCredential(ctx context.Context, credential *auth.Credential) error {
	if credential.Client.RevokeURL == "" {
		return nil
	}
	if err := p.revokeToken(ctx, credential.Client, "refresh_token", credential.RefreshToken); err != nil {
		return err
	}
	return p.revokeToken(ctx, credential.Client, "access_token", credential.AccessToken)
}

func (p *Provider) revokeToken(ctx context.Context, client *auth.Client, tokenType, token string) error {
	if token == "" {
		return nil
	}
	// These codes mean that the token is already invalid or cannot be revoked.
	ignoredCodes := []auth.Text{"unsupported_token_type", "invalid_grant", "invalid_token"}
	form := url.Values{"token": {token}, "token_type_hint": {tokenType}}
	response, err := p.postForm(ctx, client.RevokeURL, client, form)
	isMalformed := response.statusCode == http.StatusBadRequest || response.statusCode == http.StatusUnprocessableEntity
	if isMalformed && !slices.Contains(ignoredCodes, response.Error) {
		// Some servers require the field of every client. An empty one is no credential (RFC 6749, section 3.2).
		form.Set("client_secret", "")
		response, err = p.postForm(ctx, client.RevokeURL, client, form)
	}
	switch {
	case err == nil || slices.Contains(ignoredCodes, response.Error):
		return nil
	case response.isClientRejected() && p.isConfiguredClient(client):
		return auth.AddReason(errClientRejected, auth.GetReason(err))
	case response.Error == "invalid_client",
		response.Error == "unauthorized_client" && response.isClientRejected():
		return nil // the server has deleted the registration, and with it the grant
	}
	return err
}
