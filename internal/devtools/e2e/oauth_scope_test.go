package e2e

import (
	"net/http"
	"strings"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestOfflineAccessIsNeverTheOnlyScope(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{
		EditMetadata: func(metadata *mockserver.Metadata) { metadata.Resource.Scopes = nil },
	})
	assertRequestedScopes(t, fixture.logIn())
}

func TestConsentPromptIsSentOnlyIfNeeded(t *testing.T) {
	t.Parallel()
	// The mock server issues no refresh token if the request lacks offline_access.
	requireConsent := func(_ http.ResponseWriter, r *http.Request, _ string) bool {
		if query := r.URL.Query(); r.URL.Path == mockserver.AuthorizePath && query.Get("prompt") != "consent" {
			query.Set("scope", mockserver.ReadScope)
			r.URL.RawQuery = query.Encode()
		}
		return false
	}
	fixture := newInterceptedFixture(t, mockserver.OAuthOptions{}, requireConsent)
	getPrompt := func() string { return getAuthorizationParameter(fixture.logIn(), "prompt") }
	portListener := listenOnRedirectPort(t, "http://127.0.0.1:0")
	redirectURI := "http://" + portListener.Addr().String() + "/callback"
	harness.AssertNoError(t, portListener.Close())
	client := fixture.service.AddClient(mockserver.Client{
		GrantTypes: []string{mockserver.CodeGrant, mockserver.RefreshGrant}, RedirectURIs: []string{redirectURI},
	})
	fixture.oauthFixture = fixture.withVariables("SECRET=" + client.Secret)
	fixture.configureAuth(&config.Auth{ClientID: client.ID, ClientSecret: "${SECRET}", RedirectURI: redirectURI})
	prompts := []string{getPrompt(), getPrompt()}
	// A dynamically registered client has no prior consent, whether or not the scopes include openid.
	fixture.configureAuth(nil)
	prompts = append(prompts, getPrompt())
	fixture.configureAuth(&config.Auth{AuthorizeParams: map[string]string{"prompt": ""}})
	prompts = append(prompts, getPrompt())
	assertSequence(t, "prompts", prompts, "", "consent", "consent", "")
}

func TestAuthorizeParamsExtendAuthorizationRequest(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
	fixture.configureAuth(&config.Auth{AuthorizeParams: map[string]string{"login_hint": "a&state=b"}})
	assertSequence(t, "login_hint", []string{getAuthorizationParameter(fixture.logIn(), "login_hint")}, "a&state=b")
	fixture.configureAuth(&config.Auth{AuthorizeParams: map[string]string{"state": "fixed"}})
	assertContains(t, fixture.runJSON("login", "docs", "--no-wait").Stderr, "authorize_params")
}

func TestScopeFrom401IsAddedToGrantedScopes(t *testing.T) {
	t.Parallel()
	for name, allowAnonymousLists := range map[string]bool{"public lists": true, "private lists": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			oauth := mockserver.OAuthOptions{AllowAnonymousLists: allowAnonymousLists}
			fixture := newInterceptedFixture(t, oauth, func(w http.ResponseWriter, _ *http.Request, body string) bool {
				if !strings.Contains(body, `"tools/call"`) {
					return false
				}
				w.Header().Set("WWW-Authenticate", `Bearer scope="write"`)
				return writeInterceptedResponse(w, http.StatusUnauthorized, nil)
			})
			fixture.logIn()
			fixture.runJSON("call", "docs", "add", "a=1", "b=2").AssertExitCode(5)
			assertRequestedScopes(t, fixture.logIn(), "offline_access", "read", "write")
		})
	}
}

func TestRefusedStepUpScopeIsNotRequestedAgain(t *testing.T) {
	t.Parallel()
	for _, errorCode := range []string{"invalid_scope", "access_denied"} {
		t.Run(errorCode, func(t *testing.T) {
			t.Parallel()
			fixture := newOAuthFixture(t, mockserver.OAuthOptions{CallScope: "admin", AllowAnonymousLists: true})
			fixture.logIn()
			fixture.runJSON("call", "docs", "add", "a=1", "b=2").AssertExitCode(5)
			stepUp := fixture.beginLogin()
			assertRequestedScopes(t, stepUp, "admin", "offline_access", "read")
			redirect, err := fixture.service.DenyConsent(stepUp.GetString("verification_uri"))
			harness.AssertNoError(t, err)
			fixture.pasteRedirectURL(stepUp, setQueryParameter(t, redirect, "error", errorCode))
			assertRequestedScopes(t, fixture.logIn(), "offline_access", "read")
		})
	}
}
