package oauth

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"

	"mcp-connect/internal/auth"
	"mcp-connect/internal/platform/termtext"
)

const defaultInterval = 5 * time.Second

func (p *Provider) beginDevice(ctx context.Context, metadata *serverMetadata, scopes []string) (*auth.Attempt, error) {
	if metadata.DeviceEndpoint == "" {
		return nil, newLoginError("the authorization server does not offer the device login").
			WithAction("log in without it; if the browser is on another machine, paste the URL of the final redirect")
	}
	client, err := p.resolveClient(ctx, metadata, deviceGrant, scopes)
	if err != nil {
		return nil, err
	}
	scope := strings.Join(scopes, " ")
	form := url.Values{}
	p.applyAuthorizeParams(form)
	setIfNotEmpty(form, "scope", scope)
	setIfNotEmpty(form, "resource", client.Resource)
	response, err := p.postForm(ctx, metadata.DeviceEndpoint, client, form)
	if err != nil {
		return nil, mapOAuthError(response.Error, err)
	}
	if response.DeviceCode == "" || response.ExpiresIn <= 0 {
		return nil, auth.ErrMalformedResponse
	}
	page, err := p.parseLoginPageURL(ctx, cmp.Or(response.CompleteURI, response.URI, response.URL))
	if err != nil {
		return nil, err
	}
	return &auth.Attempt{
		SessionID: auth.NewSessionID(), UserCode: termtext.TruncateRunes(response.UserCode, 64), URI: page.String(),
		DeviceCode: response.DeviceCode,
		Interval:   cmp.Or(auth.ConvertSeconds(float64(response.Interval)), defaultInterval),
		ExpiresAt:  auth.ComputeExpiry(float64(response.ExpiresIn)),
		Client:     client, Scope: scope,
	}, nil
}

func (p *Provider) redeemDevice(ctx context.Context, attempt *auth.Attempt) (*auth.Credential, error) {
	form := url.Values{"grant_type": {deviceGrant}, "device_code": {attempt.DeviceCode}}
	response, err := p.requestToken(ctx, attempt.Client, form)
	switch {
	case response.Error == "authorization_pending" || response.Error == "slow_down":
		return nil, &auth.PendingError{SlowDown: response.Error == "slow_down"}
	case err != nil:
		return nil, mapOAuthError(response.Error, err)
	default:
		return response.toCredential(auth.SourceDeviceCode, attempt.Client, attempt.Scope)
	}
}
