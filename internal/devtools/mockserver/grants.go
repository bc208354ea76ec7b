package mockserver

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
)

// The grant types.
const (
	CodeGrant    = "authorization_code"
	DeviceGrant  = "urn:ietf:params:oauth:grant-type:device_code"
	ClientGrant  = "client_credentials"
	RefreshGrant = "refresh_token"
)

// An authorizationRequest contains the parameters that an authorization code is bound to.
type authorizationRequest struct {
	grantParams
	redirectURI, challenge string
}

// GrantConsent approves the authorization request at authorizationURL and returns the redirect URL. It
// returns an error if the server would show an error page instead of redirecting. A GET request to
// authorizationURL has the same effect.
func (s *Service) GrantConsent(authorizationURL string) (string, error) {
	return s.buildRedirectURL(authorizationURL, true)
}

// DenyConsent is like GrantConsent, but the redirect URL contains the error access_denied.
func (s *Service) DenyConsent(authorizationURL string) (string, error) {
	return s.buildRedirectURL(authorizationURL, false)
}

func (s *Service) handleAuthorize(w http.ResponseWriter, r *http.Request) {
	redirect, err := s.GrantConsent(r.URL.String())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	http.Redirect(w, r, redirect, http.StatusFound)
}

func (s *Service) buildRedirectURL(authorizationURL string, approved bool) (string, error) {
	u, err := url.Parse(authorizationURL)
	if err != nil {
		return "", err
	}
	query := u.Query()
	client := s.GetClient(query.Get("client_id"))
	redirectURI := query.Get("redirect_uri")
	if !slices.Contains(client.RedirectURIs, redirectURI) {
		return "", fmt.Errorf("redirect URI %q is not registered for client %q", redirectURI, query.Get("client_id"))
	}
	response := url.Values{"state": query["state"], "iss": {s.buildMetadata().AuthServer.Issuer}}
	requested, ok := s.parseGrantParams(query, client)
	switch {
	case query.Get("response_type") != "code" || query.Get("code_challenge_method") != "S256" ||
		query.Get("state") == "":
		response.Set("error", string(codeInvalidRequest))
	case !ok:
		response.Set("error", string(codeInvalidTarget))
	case !approved:
		response.Set("error", string(codeAccessDenied))
	default:
		request := authorizationRequest{
			grantParams: requested, redirectURI: redirectURI, challenge: query.Get("code_challenge"),
		}
		response.Set("code", s.issueCode(request))
	}
	return redirectURI + "?" + response.Encode(), nil
}

func (s *clientStore) issueCode(request authorizationRequest) string {
	code := s.tokens.newSecret("code")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.codes[code] = request
	return code
}

// redeemCode consumes the authorization code in form, and reports whether the redirect URI and the PKCE
// verifier match its request.
func (s *clientStore) redeemCode(form url.Values) (grantParams, bool) {
	verifier := form.Get("code_verifier")
	s.tokens.recordSecret(verifier)
	digest := sha256.Sum256([]byte(verifier))
	s.mu.Lock()
	defer s.mu.Unlock()
	request := s.codes[form.Get("code")]
	delete(s.codes, form.Get("code"))
	return request.grantParams, request.redirectURI == form.Get("redirect_uri") &&
		request.challenge == base64.RawURLEncoding.EncodeToString(digest[:])
}

// parseGrantParams returns the client ID and scope of a request, and whether its resource parameter is
// valid.
func (s *Service) parseGrantParams(params url.Values, client Client) (grantParams, bool) {
	requested := grantParams{client.ID, params.Get("scope")}
	if s.opts.OAuth.RejectResourceParam {
		return requested, !params.Has("resource")
	}
	return requested, params.Get("resource") == s.buildMetadata().Resource.Resource
}

func (s *Service) handleDeviceAuthorization(w http.ResponseWriter, r *http.Request, client Client) {
	switch requested, ok := s.parseGrantParams(r.PostForm, client); {
	case !slices.Contains(client.GrantTypes, DeviceGrant):
		writeError(w, codeUnauthorizedClient, 0)
	case !ok:
		writeError(w, codeInvalidTarget, 0)
	default:
		s.writeDeviceAuthorization(w, requested, s.buildMetadata().AuthServer.Device+"/verify")
	}
}

func (s *Service) handleToken(w http.ResponseWriter, r *http.Request, client Client) {
	pair, scope, errCode := s.exchangeGrant(r.PostForm, client)
	if errCode != "" {
		writeError(w, errCode, 0)
		return
	}
	if !hasScope(scope, OfflineScope) {
		pair.refresh = ""
	}
	writeTokens(w, pair, scope)
}

func (s *Service) exchangeGrant(form url.Values, client Client) (pair tokenPair, scope string, errCode errorCode) {
	granted, ok := s.parseGrantParams(form, client)
	switch grant := form.Get("grant_type"); {
	case !slices.Contains(client.GrantTypes, grant):
		errCode = codeUnauthorizedClient
	case !ok:
		errCode = codeInvalidTarget
	case grant == RefreshGrant:
		granted = s.getGrantParams(form.Get("refresh_token"))
		if granted.clientID == client.ID {
			if pair, ok = s.rotateTokens(form.Get("refresh_token")); ok {
				return pair, granted.scope, ""
			}
		}
		errCode = codeInvalidGrant
	case grant == DeviceGrant:
		granted, errCode, _ = s.redeemDeviceCode(client.ID, form.Get("device_code"))
	case grant == CodeGrant:
		if granted, ok = s.redeemCode(form); !ok || granted.clientID != client.ID {
			errCode = codeInvalidGrant
		}
	}
	if errCode != "" {
		return tokenPair{}, "", errCode
	}
	return s.newGrant(granted), granted.scope, ""
}
