package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/mockserver"
)

func TestRedirectWithChallengeStartsLogin(t *testing.T) {
	t.Parallel()
	oauth := mockserver.OAuthOptions{ResourceMetadataPath: "/gateway"}
	fixture := newInterceptedFixture(t, oauth, func(w http.ResponseWriter, r *http.Request, _ string) bool {
		if r.URL.Path != mockserver.MCPPath || r.Header.Get("Authorization") != "" {
			return false
		}
		w.Header().Set("WWW-Authenticate", `Gateway resource_metadata="http://`+r.Host+`/gateway"`)
		http.Redirect(w, r, "/login", http.StatusFound)
		return true
	})
	assertErrorReport(t, fixture.runJSON("tools", "docs").AssertExitCode(5).ParseStderr(), "LOGIN_REQUIRED")
	fixture.logIn()
	fixture.assertCallSucceeds()
}

func TestDiscoveryContinuesAfterUnusableResponse(t *testing.T) {
	t.Parallel()
	for name, status := range map[string]int{"server error": http.StatusBadGateway, "mismatch": http.StatusOK} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			oauth := mockserver.OAuthOptions{
				OmitMetadataURL: true, ResourceMetadataPath: mockserver.WellKnownResource,
				IssuerPath: "/realm", ServerMetadataPath: "/realm" + mockserver.WellKnownOpenID,
				EditMetadata: func(metadata *mockserver.Metadata) {
					issuer := metadata.AuthServer.Issuer
					metadata.Resource.Issuers = []string{issuer + "-removed", issuer}
				},
			}
			newInterceptedFixture(t, oauth, func(w http.ResponseWriter, r *http.Request, _ string) bool {
				other := "http://" + r.Host + "/other"
				document := map[string]string{"resource": other, "issuer": other, "token_endpoint": other}
				isFirstURL := strings.HasPrefix(r.URL.Path, mockserver.WellKnownOAuth) ||
					r.URL.Path == mockserver.WellKnownResource+mockserver.MCPPath
				return isFirstURL && writeInterceptedResponse(w, status, document)
			}).logIn()
		})
	}
}

func TestDiscoveryReportsOutageIfNoURLHasMetadata(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
	fixture.service.FailRequests(mockserver.WellKnownOAuth, http.StatusBadGateway, mockserver.Always)
	assertContains(t, fixture.runJSON("login", "docs", "--no-wait").Stderr, "REMOTE_UNAVAILABLE")
}

func TestMetadataRedirectOmitsConfiguredHeaders(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Team") != "" || r.Referer() != "" {
			t.Errorf("another origin received the headers %v", r.Header)
		}
		origin := r.URL.Query().Get("origin")
		writeInterceptedResponse(w, http.StatusOK,
			map[string]any{"resource": origin + mockserver.MCPPath, "authorization_servers": []string{origin}})
	}))
	t.Cleanup(other.Close)
	redirect := func(w http.ResponseWriter, r *http.Request, _ string) bool {
		if !strings.HasPrefix(r.URL.Path, mockserver.WellKnownResource) {
			return false
		}
		http.Redirect(w, r, other.URL+"?origin=http://"+r.Host, http.StatusFound)
		return true
	}
	fixture := newInterceptedFixture(t, mockserver.OAuthOptions{}, redirect)
	fixture.WriteConfig(map[string]config.Entry{
		"docs": {URL: fixture.origin + mockserver.MCPPath, Headers: map[string]string{"X-Team": "blue"}},
	})
	assertRequestedScopes(t, fixture.logIn()) // the redirect's target lists no scopes
}

func TestResourceMayBeParentPath(t *testing.T) {
	t.Parallel()
	rewritePath := func(_ http.ResponseWriter, r *http.Request, _ string) bool {
		if strings.HasPrefix(r.URL.Path, mockserver.MCPPath) {
			r.URL.Path = mockserver.MCPPath
		}
		return false
	}
	fixture := newInterceptedFixture(t, mockserver.OAuthOptions{}, rewritePath)
	fixture.WriteConfig(map[string]config.Entry{"docs": {URL: fixture.origin + mockserver.MCPPath + "-other"}})
	assertContains(t, fixture.runFailingLogin().GetString("message"), "another resource")
	fixture.WriteConfig(map[string]config.Entry{"docs": {URL: fixture.origin + mockserver.MCPPath + "/org/project"}})
	fixture.logIn()
}

// newIssuerClaimFixture returns a fixture whose metadata claims the issuer at another origin, which handler serves.
func newIssuerClaimFixture(t *testing.T, handler http.HandlerFunc) (_ oauthFixture, claimedIssuer string) {
	t.Helper()
	issuer := httptest.NewServer(handler)
	t.Cleanup(issuer.Close)
	return newOAuthFixture(t, mockserver.OAuthOptions{
		EditMetadata: func(metadata *mockserver.Metadata) { metadata.AuthServer.Issuer = issuer.URL },
	}), issuer.URL
}

func TestConfiguredIssuerAcceptsExactClaim(t *testing.T) {
	t.Parallel()
	fixture, issuer := newIssuerClaimFixture(t, http.NotFound)
	failure := fixture.runFailingLogin()
	assertContains(t, failure.GetString("message"), issuer)
	assertContains(t, failure.GetString("action"), `"issuer"`)
	fixture.configureAuth(&config.Auth{Issuer: issuer + "/other"})
	assertContains(t, fixture.runJSON("login", "docs", "--no-wait").Stderr, "CONFIG_INVALID")
	fixture.configureAuth(&config.Auth{Issuer: issuer})
	fixture.logIn()
}

func TestIssuerClaimCannotReplaceTokenEndpoint(t *testing.T) {
	t.Parallel()
	fixture, issuer := newIssuerClaimFixture(t, func(w http.ResponseWriter, r *http.Request) {
		origin := "http://" + r.Host
		writeInterceptedResponse(w, http.StatusOK,
			map[string]string{"issuer": origin, "token_endpoint": origin + "/token"})
	})
	fixture.configureAuth(&config.Auth{Issuer: issuer, ClientID: "client"})
	assertContains(t, fixture.runFailingLogin().GetString("message"), "token endpoint")
}

func TestUnverifiedIssuerClaimIsRefusedWithAClientSecret(t *testing.T) {
	t.Parallel()
	fixture, issuer := newIssuerClaimFixture(t, http.NotFound)
	fixture.configureAuth(&config.Auth{Issuer: issuer, ClientID: "client", ClientSecret: "client-secret-value"})
	stderr := fixture.runJSON("login", "docs", "--no-wait").Stderr
	assertContains(t, stderr, "no usable metadata")
	assertContains(t, stderr, "use a client without a secret")
}

func TestLoginDoesNotListUndeclaredTools(t *testing.T) {
	t.Parallel()
	var toolListCount atomic.Int32
	serveResourcesOnly := func(w http.ResponseWriter, r *http.Request, body string) bool {
		if r.URL.Path != mockserver.MCPPath || r.Header.Get("Authorization") == "" {
			return false
		}
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if json.Unmarshal([]byte(body), &request) != nil || request.ID == nil {
			w.WriteHeader(http.StatusAccepted)
			return true
		}
		member := `"error":{"code":-32601,"message":"unknown method"}`
		switch request.Method {
		case "initialize":
			member = `"result":{"protocolVersion":"2025-11-25","capabilities":{"resources":{}},` +
				`"serverInfo":{"name":"docs","version":"1"}}`
		case "resources/list":
			member = `"result":{"resources":[]}`
		case "tools/list":
			toolListCount.Add(1)
			member = `"error":{"code":-32603,"message":"no tools"}`
		}
		response := `{"jsonrpc":"2.0","id":` + string(request.ID) + "," + member + "}"
		return writeInterceptedResponse(w, http.StatusOK, json.RawMessage(response))
	}
	fixture := newInterceptedFixture(t, mockserver.OAuthOptions{}, serveResourcesOnly)
	fixture.logIn()
	if count := toolListCount.Load(); count != 0 {
		t.Errorf("the login sent tools/list %d times, expected 0", count)
	}
	fixture.runJSON("status", "docs").AssertSuccess()
}
