package oauth

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"

	"mcp-connect/internal/auth"
	"mcp-connect/internal/config"
)

// A clientAuth is one way to authenticate a client at the token or revocation endpoint.
type clientAuth struct {
	method string
	// repeatsID adds client_id to the form of a Basic request. Some servers require that, others reject it.
	repeatsID bool
}

// selectAuthMethod returns the client authentication method for the token endpoint.
func (p *Provider) selectAuthMethod(metadata *serverMetadata, hasSecret bool) string {
	supported := metadata.TokenEndpointAuthMethodsSupported
	switch {
	case p.config.TokenAuthMethod != "":
		return p.config.TokenAuthMethod
	case p.config.PrivateKeyFile != "":
		return config.AuthMethodPrivateKeyJWT
	case !hasSecret:
		return config.AuthMethodNone
	case len(supported) == 0 || slices.Contains(supported, config.AuthMethodSecretBasic):
		return config.AuthMethodSecretBasic
	case slices.Contains(supported, config.AuthMethodSecretPost):
		return config.AuthMethodSecretPost
	}
	return config.AuthMethodNone
}

// selectRegistrationAuthMethod returns the client authentication method to register with.
func (p *Provider) selectRegistrationAuthMethod(metadata *serverMetadata) string {
	supported := metadata.TokenEndpointAuthMethodsSupported
	switch {
	case p.config.TokenAuthMethod != "":
		return p.config.TokenAuthMethod
	case len(supported) == 0 || slices.Contains(supported, config.AuthMethodNone):
		return config.AuthMethodNone
	case p.config.PrivateKeyFile == "" && slices.Contains(supported, config.AuthMethodSecretPost):
		return config.AuthMethodSecretPost // servers disagree about the form of a Basic request
	}
	return p.selectAuthMethod(metadata, true)
}

func (p *Provider) isConfiguredClient(client *auth.Client) bool {
	return client.ID == p.config.ClientID
}

func (p *Provider) getClientSecret(client *auth.Client) string {
	if p.isConfiguredClient(client) {
		return p.config.ClientSecret // read from the config, so that it can be rotated
	}
	return client.Secret
}

// listClientAuths returns the ways to authenticate client, in the order to try. The metadata lists the
// methods of all clients, so it does not show which one this client is registered with.
func (p *Provider) listClientAuths(client *auth.Client) []clientAuth {
	preferred := clientAuth{client.AuthMethod, client.RepeatsID}
	if p.config.TokenAuthMethod != "" && p.isConfiguredClient(client) {
		preferred.method = p.config.TokenAuthMethod
	}
	candidates := []clientAuth{preferred}
	if p.getClientSecret(client) == "" || preferred.method == config.AuthMethodPrivateKeyJWT {
		return candidates
	}
	for _, alternative := range []clientAuth{
		{method: config.AuthMethodSecretBasic},
		{method: config.AuthMethodSecretBasic, repeatsID: true},
		{method: config.AuthMethodSecretPost},
	} {
		isAllowed := p.config.TokenAuthMethod == "" || alternative.method == preferred.method
		if isAllowed && alternative != preferred {
			candidates = append(candidates, alternative)
		}
	}
	return candidates
}

// addClientAuth adds the credentials of client to header and form.
func (p *Provider) addClientAuth(header http.Header, form url.Values, client *auth.Client, selected clientAuth) error {
	if selected.method != config.AuthMethodSecretBasic || selected.repeatsID {
		form.Set("client_id", client.ID)
	}
	switch selected.method {
	case config.AuthMethodSecretBasic:
		pair := url.QueryEscape(client.ID) + ":" + url.QueryEscape(p.getClientSecret(client))
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
	case config.AuthMethodSecretPost:
		form.Set("client_secret", p.getClientSecret(client))
	case config.AuthMethodPrivateKeyJWT:
		assertion, err := signClientAssertion(p.config.PrivateKeyFile, p.config.KeyID, client)
		if err != nil {
			return err
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
	}
	return nil
}
