package oauth

import (
	"context"
	"crypto/rand"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"mcp-connect/internal/auth"
)

const (
	codeLifetime     = 10 * time.Minute
	codePollInterval = 2 * time.Second // reported to agents; the server is not polled
)

func (p *Provider) beginCode(ctx context.Context, metadata *serverMetadata, scopes []string) (*auth.Attempt, error) {
	// The specification requires rejecting a server that does not advertise PKCE. Some providers support
	// it without advertising it, so a configured client is exempt.
	methods := metadata.CodeChallengeMethodsSupported
	if !slices.Contains(methods, "S256") && (len(methods) > 0 || !metadata.isLegacy && p.config.ClientID == "") {
		return nil, newLoginError("the authorization server does not offer PKCE with S256, which is required")
	}
	address, err := p.parseLoginPageURL(ctx, metadata.AuthorizationEndpoint)
	if err != nil {
		return nil, err
	}
	client, err := p.resolveClient(ctx, metadata, codeGrant, scopes)
	if err != nil {
		return nil, err
	}
	browser := &auth.BrowserState{
		State: rand.Text(), Verifier: oauth2.GenerateVerifier(),
		RequiresIssuer: metadata.AuthorizationResponseIssParameterSupported,
	}
	scope := strings.Join(scopes, " ")

	query := address.Query()
	if p.needsConsentPrompt(ctx, scopes) {
		query.Set("prompt", "consent")
	}
	p.applyAuthorizeParams(query)
	query.Set("response_type", "code")
	query.Set("client_id", client.ID)
	query.Set("redirect_uri", client.RedirectURI)
	query.Set("state", browser.State)
	query.Set("code_challenge", oauth2.S256ChallengeFromVerifier(browser.Verifier))
	query.Set("code_challenge_method", "S256")
	setIfNotEmpty(query, "scope", scope)
	setIfNotEmpty(query, "resource", client.Resource)
	address.RawQuery = query.Encode()
	return &auth.Attempt{
		SessionID: auth.NewSessionID(), URI: address.String(), Interval: codePollInterval,
		ExpiresAt: time.Now().Add(codeLifetime),
		Client:    client, Scope: scope, Browser: browser,
	}, nil
}

// applyAuthorizeParams sets the configured parameters in params. An empty value removes its parameter.
// Callers set the protocol's own parameters afterwards.
func (p *Provider) applyAuthorizeParams(params url.Values) {
	for name, value := range p.config.AuthorizeParams {
		params.Del(name)
		setIfNotEmpty(params, name, value)
	}
}

// parseLoginPageURL parses and validates address, which the user will open in a browser.
func (p *Provider) parseLoginPageURL(ctx context.Context, address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || !auth.IsVisibleASCII(address) {
		return nil, newLoginError("the authorization server returned an invalid login page URL")
	}
	return u, p.filter.validateURL(ctx, u)
}

func (p *Provider) redeemCode(ctx context.Context, attempt *auth.Attempt) (*auth.Credential, error) {
	query := attempt.Browser.CallbackQuery
	expectsIssuer := query.Has("iss") || attempt.Browser.RequiresIssuer
	switch {
	case query == nil:
		return nil, &auth.PendingError{}
	// RFC 9207: compare iss exactly, before using any other parameter.
	case expectsIssuer && !slices.Equal(query["iss"], []string{attempt.Client.Issuer}):
		return nil, newLoginError("the redirect's iss parameter does not match the expected issuer")
	case query.Has("error"):
		code := query.Get("error")
		fallback := newLoginError("the authorization server rejected the request (%s)", auth.SanitizeCode(code))
		reason := p.sanitizeReason(query.Get("error_description"), query.Get("code"), attempt.Browser.State)
		return nil, mapOAuthError(auth.Text(code), auth.AddReason(fallback, reason))
	case query.Get("code") == "":
		return nil, newLoginError("the redirect has no code parameter")
	}
	response, err := p.requestToken(ctx, attempt.Client, url.Values{
		"grant_type": {codeGrant}, "code": {query.Get("code")},
		"redirect_uri": {attempt.Client.RedirectURI}, "code_verifier": {attempt.Browser.Verifier},
	})
	if response.Error == "invalid_grant" { // expiry is only one of its causes
		rejection := newLoginError("the authorization server rejected the authorization code").
			WithAction("log in again; if this recurs, report it to the server's operator")
		return nil, auth.AddReason(rejection, auth.GetReason(err))
	}
	if err != nil {
		return nil, mapOAuthError(response.Error, err)
	}
	return response.toCredential(auth.SourceAuthorizationCode, attempt.Client, attempt.Scope)
}
