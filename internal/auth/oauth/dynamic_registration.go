package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
	"mcp-connect/internal/platform/version"
)

const configureClientAction = `get a client from the server's operator and set "client_id" ` +
	`(or "client_metadata_url") in the server's "auth"; ` +
	`or, if it takes an API key, log in with --legacy-api-key`

// A registrationResponse is the response of the registration endpoint (RFC 7591).
type registrationResponse struct {
	ID     string    `json:"client_id"`
	Secret string    `json:"client_secret"`
	Method string    `json:"token_endpoint_auth_method"`
	Scope  auth.Text `json:"scope"`

	auth.ErrorFields
	status int
}

func (r registrationResponse) isSuccess() bool { return r.status/100 == 2 && r.ID != "" }

func (p *Provider) registerClient(
	ctx context.Context, metadata *serverMetadata, grant string, scopes []string,
) (*auth.Client, error) {
	if metadata.RegistrationEndpoint == "" {
		return nil, newLoginError("the authorization server does not support dynamic client registration").
			WithAction(configureClientAction)
	}
	redirectURI, err := p.selectRedirectURI(ctx)
	if err != nil {
		return nil, err
	}
	request := p.newRegistrationRequest(metadata, grant, redirectURI)
	request.Scope = strings.Join(scopes, " ")
	response, err := p.postRegistration(ctx, metadata.RegistrationEndpoint, request)
	for err == nil && !response.isSuccess() && p.adjustRegistration(request, response) {
		response, err = p.postRegistration(ctx, metadata.RegistrationEndpoint, request)
	}
	if err != nil {
		return nil, err
	}
	if !response.isSuccess() {
		return nil, p.newRegistrationError(response)
	}
	client := metadata.newClient(response.ID,
		cmp.Or(response.Method, p.selectAuthMethod(metadata, response.Secret != "")))
	client.Secret, client.RedirectURI, client.GrantTypes = response.Secret, request.RedirectURIs[0], request.GrantTypes
	// Scopes that were refused are included, because another registration would not obtain them either.
	client.Scopes = auth.MergeUnique(scopes, strings.Fields(string(response.Scope)))
	return client, nil
}

func (p *Provider) newRegistrationRequest(
	metadata *serverMetadata, grant, redirectURI string,
) *oauthex.ClientRegistrationMetadata {
	request := &oauthex.ClientRegistrationMetadata{
		ClientName: "mcp-connect", SoftwareID: "mcp-connect", SoftwareVersion: version.Number,
		ApplicationType: "native",
		RedirectURIs:    []string{redirectURI}, GrantTypes: []string{grant},
		TokenEndpointAuthMethod: p.selectRegistrationAuthMethod(metadata),
	}
	if metadata.AuthorizationEndpoint != "" {
		request.GrantTypes, request.ResponseTypes = auth.MergeUnique([]string{codeGrant, grant}), []string{"code"}
	}
	if len(metadata.GrantTypesSupported) == 0 || slices.Contains(metadata.GrantTypesSupported, "refresh_token") {
		request.GrantTypes = append(request.GrantTypes, "refresh_token")
	}
	return request
}

// adjustRegistration changes the field of request that may have caused refusal, and reports whether there was
// one. Each field changes at most once, and the client's identity never does.
func (p *Provider) adjustRegistration(request *oauthex.ClientRegistrationMetadata, refusal registrationResponse) bool {
	const loopbackIP = "//127.0.0.1:"
	canUseHostname := p.config.RedirectURI == "" && strings.Contains(request.RedirectURIs[0], loopbackIP)
	isScopeRefused := refusal.Error == "invalid_scope" || refusal.Error == "insufficient_scope"
	isInvalidRequest := refusal.status == http.StatusBadRequest || refusal.status == http.StatusUnprocessableEntity
	switch {
	case request.Scope != "" && (isScopeRefused || isInvalidRequest && refusal.Error != "invalid_redirect_uri"):
		request.Scope = ""
	// A web application firewall may block an IP address in a URL, and an allowlist may have only localhost.
	case canUseHostname && (isInvalidRequest || refusal.status == http.StatusForbidden):
		request.RedirectURIs[0] = strings.Replace(request.RedirectURIs[0], loopbackIP, "//localhost:", 1)
	default:
		return false
	}
	return true
}

func (p *Provider) postRegistration(
	ctx context.Context, endpoint string, request *oauthex.ClientRegistrationMetadata,
) (registrationResponse, error) {
	payload, err := json.Marshal(request)
	if err != nil {
		return registrationResponse{}, err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	status, body, err := p.sendRequest(ctx, http.MethodPost, endpoint, header, payload)
	response := registrationResponse{status: status}
	auth.DecodeResponse(body, &response)
	return response, err
}

func (p *Provider) newRegistrationError(response registrationResponse) error {
	statusError := auth.NewStatusError(response.status, string(response.Error))
	statusError.Message = "cannot register as a client: " + statusError.Message
	statusError = auth.AddReason(statusError, p.sanitizeReason(response.GetDescription(), response.Secret))
	if statusError.Code == apperror.RemoteUnavailable {
		return statusError
	}
	return statusError.WithAction(configureClientAction)
}
