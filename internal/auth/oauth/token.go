package oauth

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
	"mcp-connect/internal/httpclient"
)

const (
	requestTimeout   = 15 * time.Second
	maxResponseBytes = 1 << 20
)

func (p *Provider) requestToken(ctx context.Context, client *auth.Client, form url.Values) (endpointResponse, error) {
	setIfNotEmpty(form, "resource", client.Resource)
	return p.postForm(ctx, client.TokenURL, client, form)
}

// postForm sends form to address, authenticated as client. If the server rejects the client, postForm tries
// the other ways to send its secret, and records the accepted one in client. It returns the response even
// with an error, so that callers can classify it.
func (p *Provider) postForm(
	ctx context.Context, address string, client *auth.Client, form url.Values,
) (firstResponse endpointResponse, firstErr error) {
	for index, candidate := range p.listClientAuths(client) {
		response, err := p.postFormOnce(ctx, address, client, candidate, form)
		// For a refresh, a bare 401 may also mean that the token is spent.
		isRejected := response.isClientRejected() || response.isBareUnauthorized() && !form.Has("refresh_token")
		if !isRejected {
			if !response.isTransientError() {
				client.AuthMethod, client.RepeatsID = candidate.method, candidate.repeatsID
			}
			return response, err
		}
		if index == 0 {
			firstResponse, firstErr = response, err
		}
	}
	return firstResponse, firstErr
}

func (p *Provider) postFormOnce(
	ctx context.Context, address string, client *auth.Client, selected clientAuth, form url.Values,
) (response endpointResponse, err error) {
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	form = maps.Clone(form)
	if err := p.addClientAuth(header, form, client, selected); err != nil {
		return response, err
	}
	status, body, err := p.sendRequest(ctx, http.MethodPost, address, header, []byte(form.Encode()))
	if err != nil {
		return response, err
	}
	auth.DecodeResponse(body, &response)
	response.statusCode = status
	if !response.isError() {
		return response, nil
	}
	secretValues := []string{
		client.Secret, response.AccessToken, response.RefreshToken,
		strings.TrimPrefix(header.Get("Authorization"), "Basic "),
	}
	secretFields := []string{"code", "code_verifier", "device_code", "refresh_token", "token", "client_assertion"}
	for _, name := range secretFields {
		secretValues = append(secretValues, form.Get(name))
	}
	statusError := auth.NewStatusError(status, string(response.Error))
	return response, auth.AddReason(statusError, p.sanitizeReason(response.GetDescription(), secretValues...))
}

// sanitizeReason is auth.SanitizeReason, and also masks the secrets of the server's entry.
func (p *Provider) sanitizeReason(text string, secretValues ...string) string {
	return auth.SanitizeReason(text, slices.Concat(secretValues, p.filter.entry.ListRemoteCredentials())...)
}

func (p *Provider) sendRequest(
	ctx context.Context, method, address string, header http.Header, payload []byte,
) (status int, body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return 0, nil, newLoginError("the OAuth metadata contains a malformed URL")
	}
	req.Header.Set("Accept", "application/json")
	maps.Copy(req.Header, header)
	req, _ = httpclient.PreventReplay(ctx, req, payload)
	resp, err := p.client.Do(req)
	if err == nil {
		defer resp.Body.Close()
		body, err = io.ReadAll(io.LimitReader(resp.Body, maxResponseBytes))
	}
	if filterError, ok := errors.AsType[*apperror.Error](err); ok {
		return 0, nil, filterError
	} else if err != nil {
		return 0, nil, httpclient.NewUnreachableError(apperror.StageLogin, "the authorization server", err)
	}
	return resp.StatusCode, body, nil
}
