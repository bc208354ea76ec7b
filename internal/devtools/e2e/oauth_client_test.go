package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"strings"
	"testing"

	"mcp-connect/internal/auth/credentials"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestRegistrationIsReusedWhileItWorks(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{
		EditMetadata: func(metadata *mockserver.Metadata) {
			metadata.AuthServer.AuthMethods = []string{"client_secret_post"}
		},
	})
	first := fixture.logIn()
	fixture.runJSON("logout", "docs").AssertSuccess()
	second := fixture.logIn()
	if getAuthorizationParameter(second, "redirect_uri") != getAuthorizationParameter(first, "redirect_uri") {
		t.Errorf("the port changed from %s to %s", first, second)
	}
	fixture.assertRequestCount(mockserver.RegisterPath, 1)

	listenOnRedirectPort(t, getAuthorizationParameter(first, "redirect_uri"))
	moved := fixture.beginLogin()
	fixture.service.ExpireAccessTokens()
	fixture.assertCallSucceeds() // the old login is still renewed as the old client
	fixture.approveInBrowser(moved)
	fixture.assertRequestCount(mockserver.RegisterPath, 2)
}

func TestUnknownClientRegistersAgain(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
	fixture.logIn()
	fixture.service.DeleteClients()
	fixture.service.ExpireAccessTokens()
	assertErrorReport(t, fixture.runJSON("tools", "docs").AssertExitCode(5).ParseStderr(), "AUTH_EXPIRED")
	fixture.logIn()
	fixture.assertCallSucceeds()
	fixture.assertRequestCount(mockserver.RegisterPath, 2)
}

func TestPresetClientKeepsItsRedirectURI(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
	portListener := listenOnRedirectPort(t, "http://127.0.0.1:0")
	redirectURI := "http://" + strings.Replace(portListener.Addr().String(), "127.0.0.1", "localhost", 1) + "/our/path"
	client := fixture.service.AddClient(mockserver.Client{
		GrantTypes: []string{mockserver.CodeGrant}, RedirectURIs: []string{redirectURI},
	})
	fixture = fixture.withVariables("SECRET=" + client.Secret)
	fixture.configureAuth(&config.Auth{ClientID: client.ID, ClientSecret: "${SECRET}", RedirectURI: redirectURI})
	assertContains(t, fixture.runFailingLogin().GetString("message"), "in use")
	harness.AssertNoError(t, portListener.Close())
	fixture.logIn()
	fixture.assertRequestCount(mockserver.RegisterPath, 0)
}

func TestClientMetadataURLTakesPrecedenceOverRegistration(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{
		EditMetadata: func(metadata *mockserver.Metadata) { metadata.AuthServer.SupportsClientIDURL = true },
	})
	// The client is preregistered, so the mock authorization server does not fetch the URL.
	client := fixture.service.AddClient(mockserver.Client{
		ID: "https://client.invalid/id.json", AuthMethod: "none", GrantTypes: []string{mockserver.DeviceGrant},
	})
	fixture.configureAuth(&config.Auth{ClientMetadataURL: client.ID, Grant: config.GrantDeviceCode})
	login := fixture.beginLogin()
	fixture.approveLogin(login)
	fixture.pollLogin(login, "--wait").AssertSuccess()
	fixture.assertRequestCount(mockserver.RegisterPath, 0)
}

func TestLoginWithoutRegistrationRequiresAClientID(t *testing.T) {
	t.Parallel()
	absent := newOAuthFixture(t, mockserver.OAuthOptions{
		EditMetadata: func(metadata *mockserver.Metadata) { metadata.AuthServer.Registration = "" },
	})
	assertContains(t, absent.runFailingLogin().GetString("action"), `"client_id"`)

	fixture := newOAuthFixture(t, mockserver.OAuthOptions{})
	fixture.service.FailRequests(mockserver.RegisterPath, http.StatusForbidden, 2)
	failure := fixture.runFailingLogin()
	assertContains(t, failure.GetString("message"), "HTTP 403")
	assertContains(t, failure.GetString("action"), `"client_id"`)
	fixture.assertRequestCount(mockserver.RegisterPath, 2) // one for each loopback host, none with another client_name
	name := fixture.service.GetClient(getAuthorizationParameter(fixture.logIn(), "client_id")).Name
	if name != "mcp-connect" {
		t.Errorf("client_name is %q, expected mcp-connect", name)
	}
}

func TestClientCredentialsNeedNoLoginAndNoStore(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"client_secret_basic", "client_secret_post", "private_key_jwt"} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			fixture := newOAuthFixture(t, mockserver.OAuthOptions{
				CallScope: "write", EditMetadata: func(metadata *mockserver.Metadata) {
					metadata.AuthServer.AuthMethods = []string{method}
				},
			})
			key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
			harness.AssertNoError(t, err)
			client := fixture.service.AddClient(mockserver.Client{
				AuthMethod: method, PublicKey: key.Public(), GrantTypes: []string{mockserver.ClientGrant},
			})
			settings := &config.Auth{
				Grant: config.GrantClientCredentials, ClientID: client.ID, ClientSecret: "${SECRET}",
			}
			if client.Secret == "" {
				settings.ClientSecret, settings.PrivateKeyFile = "", "key.pem"
				writeFixture(t, fixture.GetStatePath("key.pem"), encodePrivateKey(t, key))
			}
			fixture.configureAuth(settings)
			fixture = oauthFixture{fixture.withVariables("SECRET=" + client.Secret).withoutKeyring()}

			agent := fixture.startBridge()
			assertSequence(t, "tools", agent.ListTools(), mockserver.ListToolNames()...)
			assertAddSucceeds(t, agent) // requires a token with one more scope
			fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 2, ActiveCount: 2})
			fixture.service.ExpireAccessTokens()
			assertAddSucceeds(t, agent)
			agent.Wait().AssertSuccess()
			assertFields(t, fixture.runJSON("status", "docs").AssertSuccess().ParseStdout(),
				"credentialSource=client_credentials", "credentialStore=")
			stored, err := credentials.New(fixture.GetStatePath(), credentials.File).ListKeys("")
			harness.AssertNoError(t, err)
			assertSequence(t, "stored", stored)

			fixture.service.DeleteClients()
			assertContains(t, fixture.runJSON("tools", "docs").AssertExitCode(5).ParseStderr().GetString("action"),
				`"client_id"`)
		})
	}
}

func encodePrivateKey(t *testing.T, key any) string {
	t.Helper()
	der, err := x509.MarshalPKCS8PrivateKey(key)
	harness.AssertNoError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}
