package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// A requestInterceptor handles a request before the mock server, and returns true if it has responded.
type requestInterceptor func(w http.ResponseWriter, r *http.Request, body string) bool

// An interceptedFixture is an oauthFixture whose server is behind a reverse proxy with a requestInterceptor.
type interceptedFixture struct {
	oauthFixture
	origin string
}

func newInterceptedFixture(
	t *testing.T, oauth mockserver.OAuthOptions, intercept requestInterceptor,
) interceptedFixture {
	t.Helper()
	server := httptest.NewUnstartedServer(nil)
	oauth.Origin = "http://" + server.Listener.Addr().String()
	fixture := interceptedFixture{newOAuthFixture(t, oauth), oauth.Origin}
	service, err := url.Parse(fixture.service.GetURL())
	harness.AssertNoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: service.Scheme, Host: service.Host})
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if !intercept(w, r, string(body)) {
			proxy.ServeHTTP(w, r)
		}
	})
	server.Start()
	t.Cleanup(server.Close)
	fixture.configureAuth(nil)
	return fixture
}

func (f interceptedFixture) configureAuth(auth *config.Auth) {
	f.WriteConfig(map[string]config.Entry{"docs": {URL: f.origin + mockserver.MCPPath, Auth: auth}})
}

// writeInterceptedResponse responds with status and body as JSON, and returns true.
func writeInterceptedResponse(w http.ResponseWriter, status int, body any) bool {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
	return true
}

func assertRequestedScopes(t *testing.T, login harness.JSON, expected ...string) {
	t.Helper()
	scopes := slices.Sorted(strings.FieldsSeq(getAuthorizationParameter(login, "scope")))
	assertSequence(t, "scopes", scopes, expected...)
}
