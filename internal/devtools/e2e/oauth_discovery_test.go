package e2e

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestDiscoveryTriesEachWellKnownURL(t *testing.T) {
	t.Parallel()
	for name, oauth := range map[string]mockserver.OAuthOptions{
		"announced resource": {ResourceMetadataPath: "/elsewhere"},
		"suffixed addresses": {OmitMetadataURL: true, IssuerPath: "/tenant"},
		"root and OpenID": {
			OmitMetadataURL: true, ResourceMetadataPath: mockserver.WellKnownResource,
			ServerMetadataPath: mockserver.WellKnownOpenID,
		},
		"OpenID before path": {IssuerPath: "/tenant", ServerMetadataPath: mockserver.WellKnownOpenID + "/tenant"},
		"OpenID after path":  {IssuerPath: "/tenant", ServerMetadataPath: "/tenant" + mockserver.WellKnownOpenID},
		"issuer with a slash": {
			EditMetadata: func(metadata *mockserver.Metadata) { metadata.AuthServer.Issuer += "/" },
		},
		"origin as resource": {EditMetadata: func(metadata *mockserver.Metadata) {
			metadata.Resource.Resource = strings.TrimSuffix(metadata.Resource.Resource, mockserver.MCPPath)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newOAuthFixture(t, oauth).logIn()
		})
	}
}

func TestDiscoveryRejectsOtherMismatches(t *testing.T) {
	t.Parallel()
	for message, edit := range map[string]func(*mockserver.Metadata){
		"another issuer":   func(metadata *mockserver.Metadata) { metadata.AuthServer.Issuer += "/other" },
		"another resource": func(metadata *mockserver.Metadata) { metadata.Resource.Resource += "-other" },
		"PKCE":             func(metadata *mockserver.Metadata) { metadata.AuthServer.PKCEMethods = []string{"plain"} },
	} {
		fixture := newOAuthFixture(t, mockserver.OAuthOptions{EditMetadata: edit})
		assertContains(t, fixture.runFailingLogin().GetString("message"), message)
		fixture.assertRequestCount(mockserver.RegisterPath, 0)
	}
}

func TestRefusedResourceCanBeOmitted(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{RejectResourceParam: true})
	login := fixture.beginLogin()
	fixture.assertPage(login.GetString("verification_uri"), http.StatusBadRequest, "omit_resource")
	fixture.configureAuth(&config.Auth{OmitResource: true})
	fixture.logIn()
	fixture.service.ExpireAccessTokens()
	fixture.assertCallSucceeds()
}

func TestLoginUsesTheServersProxyAndCertificates(t *testing.T) {
	t.Parallel()
	for name, proxied := range map[string]bool{"direct": false, "proxied": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, issuer := httptest.NewUnstartedServer(nil), httptest.NewUnstartedServer(nil)
			origin := func(s *httptest.Server) string { return "https://" + s.Listener.Addr().String() }
			fixture := newOAuthFixture(t, mockserver.OAuthOptions{Origin: origin(server), IssuerOrigin: origin(issuer)})
			service, err := url.Parse(fixture.service.GetURL())
			harness.AssertNoError(t, err)
			quiet := log.New(io.Discard, "", 0)
			reverseProxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: service.Scheme, Host: service.Host})
			reverseProxy.ErrorLog = quiet

			var tunnels sync.Map
			for _, tlsServer := range []*httptest.Server{server, issuer} {
				tlsServer.TLS, tlsServer.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, quiet
				tlsServer.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if _, tunnelled := tunnels.Load(r.RemoteAddr); tunnelled != proxied {
						t.Errorf("%s came through the proxy: %v", r.URL.Path, tunnelled)
					}
					reverseProxy.ServeHTTP(w, r)
				})
				tlsServer.StartTLS()
				t.Cleanup(tlsServer.Close)
			}
			// The servers' certificate and key also serve as the CA and as the client certificate.
			writeFixture(t, fixture.GetStatePath("pair.pem"),
				encodePrivateKey(t, server.TLS.Certificates[0].PrivateKey)+
					string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
			entry := config.Entry{URL: server.URL + mockserver.MCPPath, CAFile: "pair.pem", ClientCert: "pair.pem"}
			if proxied {
				entry.Proxy = startTunnelProxy(t, &tunnels, server, issuer)
			}
			fixture.WriteConfig(map[string]config.Entry{"docs": entry})

			fixture.assertPage(fixture.grantConsent(fixture.beginLogin()), http.StatusOK, "You are logged in to docs")
			fixture.service.ExpireAccessTokens()
			fixture.assertCallSucceeds()
			fixture.runJSON("logout", "docs").AssertSuccess()
			fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, RefreshCount: 1})
		})
	}
}

// startTunnelProxy starts a CONNECT proxy that reaches only servers, and stores in tunnels the
// local address of each outgoing connection.
func startTunnelProxy(t *testing.T, tunnels *sync.Map, servers ...*httptest.Server) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !slices.ContainsFunc(servers, func(s *httptest.Server) bool {
			return s.Listener.Addr().String() == r.Host
		}) {
			http.NotFound(w, r)
			return
		}
		targetConn, err := net.Dial("tcp", r.Host)
		if err != nil {
			return
		}
		defer targetConn.Close()
		tunnels.Store(targetConn.LocalAddr().String(), true)
		clientConn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(clientConn, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer clientConn.Close()
			_, _ = io.Copy(clientConn, targetConn)
		}()
		_, _ = io.Copy(targetConn, clientConn)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}
