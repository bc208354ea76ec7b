package oauth

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
	"mcp-connect/internal/config"
)

const tokenResponse = `{"access_token":"access-2"}`

// An endpointFixture is a Provider and a login whose endpoints are one stub.
type endpointFixture struct {
	*Provider
	credential   *auth.Credential
	requestCount atomic.Int32
}

type endpointStub func(request *http.Request) (status int, body string)

func newEndpointFixture(t *testing.T, settings config.Auth, stub endpointStub) *endpointFixture {
	t.Helper()
	fixture := new(endpointFixture)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		fixture.requestCount.Add(1)
		_ = request.ParseForm()
		status, body := stub(request)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	var err error
	fixture.Provider, err = New(config.Entry{URL: server.URL, Auth: &settings}, server.Client(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	fixture.credential = &auth.Credential{AccessToken: "access-1", RefreshToken: "refresh-1", Client: &auth.Client{
		ID: "client-1", TokenURL: server.URL, RevokeURL: server.URL, AuthMethod: config.AuthMethodNone,
	}}
	return fixture
}

func newConstantStub(status int, body string) endpointStub {
	return func(*http.Request) (int, string) { return status, body }
}

func (f *endpointFixture) assertRequestCount(t *testing.T, expected int32) {
	t.Helper()
	if actual := f.requestCount.Swap(0); actual != expected {
		t.Errorf("actual %d requests, expected %d", actual, expected)
	}
}

func (f *endpointFixture) refreshLogin(t *testing.T) {
	t.Helper()
	var err error
	if f.credential, err = f.RefreshCredential(t.Context(), f.credential); err != nil {
		t.Fatal(err)
	}
}

// describeClientAuth returns how request authenticates its client.
func describeClientAuth(request *http.Request) string {
	_, _, isBasic := request.BasicAuth()
	switch {
	case isBasic && request.PostForm.Has("client_id"):
		return "basic with client_id"
	case isBasic:
		return "basic"
	case request.PostForm.Get("client_secret") != "":
		return "post"
	}
	return "none"
}

func TestClientAuthFallsBackAndIsRemembered(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct {
		accepted, configuredMethod string
		expectedCount              int32
	}{
		{"basic", "", 1}, {"basic with client_id", "", 2}, {"post", "", 3},
		{"post", config.AuthMethodSecretPost, 1}, {"none", config.AuthMethodNone, 1},
	} {
		settings := config.Auth{
			ClientID: "client-1", ClientSecret: "s3cret", TokenAuthMethod: testCase.configuredMethod,
		}
		fixture := newEndpointFixture(t, settings, func(request *http.Request) (int, string) {
			if describeClientAuth(request) != testCase.accepted {
				return 401, `{"error":"unauthorized_client"}`
			}
			return 200, tokenResponse
		})
		fixture.credential.Client.AuthMethod = config.AuthMethodSecretBasic
		fixture.refreshLogin(t)
		fixture.assertRequestCount(t, testCase.expectedCount)
		fixture.refreshLogin(t)
		fixture.assertRequestCount(t, 1)
	}
}

func TestRefreshErrorIsClassifiedWithoutResendingToken(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct {
		status   int
		body     string
		expected apperror.Code
	}{
		{200, `{"error":"bad_refresh_token"}`, apperror.AuthExpired},
		{200, `error=bad_refresh_token`, apperror.AuthExpired},
		{400, `{"error":"invalid_request"}`, apperror.AuthExpired},
		{401, ``, apperror.AuthExpired},
		{403, `{"error":"access_denied"}`, apperror.AuthExpired},
		{200, `{"error":"ratelimited"}`, apperror.LoginFailed},
		{400, `{"error":"temporarily_unavailable"}`, apperror.LoginFailed},
		{403, `<html>Blocked</html>`, apperror.LoginFailed},
		{200, `<html>Sign in to the network</html>`, apperror.LoginFailed},
		{503, `{"error":"invalid_client"}`, apperror.RemoteUnavailable},
	} {
		fixture := newEndpointFixture(t, config.Auth{}, newConstantStub(testCase.status, testCase.body))
		fixture.credential.Client.AuthMethod, fixture.credential.Client.Secret = config.AuthMethodSecretBasic, "s3cret"
		_, err := fixture.RefreshCredential(t.Context(), fixture.credential)
		if actual := apperror.GetCode(err); actual != testCase.expected {
			t.Errorf("%d %s: actual %s, expected %s", testCase.status, testCase.body, actual, testCase.expected)
		}
		fixture.assertRequestCount(t, 1)
	}
}

func TestRefreshSendsScopeUnlessRejected(t *testing.T) {
	t.Parallel()
	for acceptedScope, expectedCount := range map[string]int32{"read": 1, "": 2} {
		fixture := newEndpointFixture(t, config.Auth{}, func(request *http.Request) (int, string) {
			if request.PostForm.Get("scope") != acceptedScope {
				return 400, `{"error":"invalid_request","error_description":"scope parameter not supported"}`
			}
			return 200, tokenResponse
		})
		fixture.credential.Scope = "read"
		fixture.refreshLogin(t)
		fixture.assertRequestCount(t, expectedCount)
	}
}

func TestRevocationAddsEmptySecretOnlyIfRequired(t *testing.T) {
	t.Parallel()
	for requiresField, expectedCount := range map[bool]int32{false: 2, true: 4} {
		fixture := newEndpointFixture(t, config.Auth{}, func(request *http.Request) (int, string) {
			if request.PostForm.Has("client_secret") != requiresField {
				return 400, `{"error":"invalid_request","error_description":"client_secret: Field required"}`
			}
			return 200, ""
		})
		if err := fixture.RevokeCredential(t.Context(), fixture.credential); err != nil {
			t.Error(err)
		}
		fixture.assertRequestCount(t, expectedCount)
	}
}

func TestUnknownClientIsDetected(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct {
		status   int
		body     string
		expected bool
	}{
		{400, `{"error":"invalid_client"}`, true},
		{401, `{"error":"unauthorized_client"}`, true},
		{400, `{"error":"invalid_request","error_description":"Client not found"}`, true},
		{401, ``, true},
		{401, `{"error":"invalid_grant","error_description":"issued to another client"}`, false},
		{503, ``, false},
	} {
		fixture := newEndpointFixture(t, config.Auth{}, newConstantStub(testCase.status, testCase.body))
		if actual := fixture.isClientUnknown(t.Context(), fixture.credential.Client); actual != testCase.expected {
			t.Errorf("%d %s: actual %t, expected %t", testCase.status, testCase.body, actual, testCase.expected)
		}
	}
}

func TestErrorsKeepMaskedReason(t *testing.T) {
	t.Parallel()
	fixture := newEndpointFixture(t, config.Auth{ClientSecret: "s3cret"}, func(request *http.Request) (int, string) {
		sentValue := request.PostForm.Get("code") + request.PostForm.Get("refresh_token")
		return 400, `{"error":"invalid_grant","error_description":"\u001b[2Jmismatch of s3cret` + sentValue + `"}`
	})
	redeemCallback := func(query url.Values) error {
		_, err := fixture.RedeemGrant(t.Context(), &auth.Attempt{
			Client: fixture.credential.Client, Browser: &auth.BrowserState{CallbackQuery: query},
		})
		return err
	}
	_, refreshErr := fixture.RefreshCredential(t.Context(), fixture.credential)
	metadata := new(serverMetadata)
	metadata.RegistrationEndpoint = fixture.credential.Client.TokenURL
	_, registrationErr := fixture.registerClient(t.Context(), metadata, codeGrant, nil)
	denial := url.Values{"error": {"access_denied"}, "error_description": {"mismatch of s3cret"}}
	for err, expected := range map[error]apperror.Code{
		refreshErr: apperror.AuthExpired, registrationErr: apperror.LoginFailed,
		redeemCallback(url.Values{"code": {"code-1"}}): apperror.LoginFailed,
		redeemCallback(denial):                         apperror.LoginDenied,
	} {
		actual := apperror.FromError(err)
		if actual.Code != expected || !strings.HasSuffix(strings.TrimRight(actual.Message, "."), ": mismatch of ") {
			t.Errorf("actual %s %q, expected %s with the masked reason", actual.Code, actual.Message, expected)
		}
	}
}

func TestClientAssertionHasKeyID(t *testing.T) {
	t.Parallel()
	publicKey, privateKey, _ := ed25519.GenerateKey(nil)
	encodedKey, _ := x509.MarshalPKCS8PrivateKey(privateKey)
	path := filepath.Join(t.TempDir(), "key.pem")
	keyText := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})
	if err := os.WriteFile(path, keyText, 0o600); err != nil {
		t.Fatal(err)
	}
	settings := config.Auth{PrivateKeyFile: path, KeyID: "key-2"}
	fixture := newEndpointFixture(t, settings, func(request *http.Request) (int, string) {
		getKey := func(*jwt.Token) (any, error) { return publicKey, nil }
		token, err := jwt.Parse(request.PostForm.Get("client_assertion"), getKey)
		if err != nil || token.Header["kid"] != "key-2" {
			return 401, `{"error":"invalid_client"}`
		}
		return 200, tokenResponse
	})
	fixture.credential.Client.AuthMethod = config.AuthMethodPrivateKeyJWT
	fixture.refreshLogin(t)
}
