package config

import (
	"maps"
	"slices"
	"strings"

	"mcp-connect/internal/apperror"
)

// The client authentication methods of Auth.TokenAuthMethod.
const (
	AuthMethodNone          = "none"
	AuthMethodSecretBasic   = "client_secret_basic"
	AuthMethodSecretPost    = "client_secret_post"
	AuthMethodPrivateKeyJWT = "private_key_jwt"
)

// validateStructure validates the properties of a that do not depend on placeholder values. a may be nil.
func (a *Auth) validateStructure() error {
	if a == nil {
		return nil
	}
	if !slices.Contains([]string{"", GrantAuthorizationCode, GrantDeviceCode, GrantClientCredentials}, a.Grant) {
		return apperror.NewInvalidInput(`its "auth.grant" is not supported`).
			WithAction("use %s, %s or %s", GrantAuthorizationCode, GrantDeviceCode, GrantClientCredentials)
	}
	if a.KeyID != "" && a.PrivateKeyFile == "" {
		return apperror.NewInvalidInput(`its "auth.key_id" needs "auth.private_key_file"`).
			WithAction(`set "private_key_file", or remove "key_id"`)
	}
	if err := a.validateTokenAuthMethod(); err != nil {
		return err
	}
	return a.validateAuthorizeParams()
}

func (a *Auth) validateTokenAuthMethod() error {
	var missingKey string
	switch a.TokenAuthMethod {
	case "", AuthMethodNone:
	case AuthMethodSecretBasic, AuthMethodSecretPost:
		if a.ClientID != "" && a.ClientSecret == "" { // without a client_id, the registration supplies the secret
			missingKey = "client_secret"
		}
	case AuthMethodPrivateKeyJWT:
		if a.PrivateKeyFile == "" {
			missingKey = "private_key_file"
		}
	default:
		return apperror.NewInvalidInput(`its "auth.token_auth_method" is not supported`).
			WithAction("use %s, %s, %s or %s",
				AuthMethodSecretBasic, AuthMethodSecretPost, AuthMethodPrivateKeyJWT, AuthMethodNone)
	}
	if missingKey != "" {
		return apperror.NewInvalidInput(`its "auth.token_auth_method" %s needs "auth.%s"`,
			a.TokenAuthMethod, missingKey).
			WithAction(`set %q, or remove "token_auth_method"`, missingKey)
	}
	return nil
}

// validateAuthorizeParams rejects the parameters that PKCE, the state check and the audience depend on, and
// those that have a key of their own.
func (a *Auth) validateAuthorizeParams() error {
	for _, name := range slices.Sorted(maps.Keys(a.AuthorizeParams)) {
		var action string
		switch lowerName := strings.ToLower(name); lowerName {
		case "scope":
			action = `set "auth.scopes" instead`
		case "client_id", "client_secret", "redirect_uri":
			action = `set "auth.` + lowerName + `" instead`
		case "", "response_type", "state", "code_challenge", "code_challenge_method", "resource", "request",
			"request_uri":
			action = "remove it"
		default:
			continue
		}
		return apperror.NewInvalidInput(`its "auth.authorize_params" cannot set the parameter %q`, name).
			WithAction("%s", action)
	}
	return nil
}
