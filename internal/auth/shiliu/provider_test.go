package shiliu

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
)

func newStubProvider(t *testing.T, status int, body string) Provider {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return Provider{URL: server.URL, Client: server.Client()}
}

func TestBeginLoginValidatesResponse(t *testing.T) {
	const start = `{"device_code":"d","expires_in":60,"verification_uri":"https://a/plain",`
	attempt, err := newStubProvider(t, 200,
		start+`"user_code":"7GQ2-KD4X","qr_code_uri":"app://qr"}`).BeginLogin(t.Context())
	if err != nil || attempt.URI != "app://qr" || attempt.Interval != 5*time.Second {
		t.Errorf("actual %+v, %v", attempt, err)
	}
	for _, body := range []string{
		"<html>", start + `"user_code":"../AAAA"}`, start + `"user_code":"AAAA","qr_code_uri":"a:\u001b[2J"}`,
	} {
		if _, err := newStubProvider(t, 200, body).BeginLogin(t.Context()); !errors.Is(err, auth.ErrMalformedResponse) {
			t.Errorf("%s gave %v", body, err)
		}
	}
}

func TestRedeemGrantParsesWrappedError(t *testing.T) {
	p := newStubProvider(t, 429, `{"response":{"error":"slow_down","retry_after_seconds":9,
		"authorization_stage":"processing_callback"}}`)
	_, err := p.RedeemGrant(t.Context(), &auth.Attempt{})
	expected := auth.PendingError{SlowDown: true, RetryAfter: 9 * time.Second, Stage: "processing_callback"}
	if actual, ok := errors.AsType[*auth.PendingError](err); !ok || *actual != expected {
		t.Errorf("actual %#v", err)
	}
}

func TestOnlyInvalidGrantExpiresCredential(t *testing.T) {
	for _, testCase := range []struct {
		status   int
		body     string
		expected apperror.Code
	}{
		{400, `{"error":"invalid_grant"}`, apperror.AuthExpired},
		{401, `unauthorized`, apperror.LoginFailed},
		{200, `<html>Sign in to the Wi-Fi</html>`, apperror.LoginFailed},
		{503, ``, apperror.RemoteUnavailable},
	} {
		_, err := newStubProvider(t, testCase.status, testCase.body).RefreshCredential(t.Context(), &auth.Credential{})
		if apperror.GetCode(err) != testCase.expected {
			t.Errorf("%d %s gave %s, expected %s", testCase.status, testCase.body, apperror.GetCode(err),
				testCase.expected)
		}
	}
}

func TestBeginLoginSendsJSONContentTypeAndAcceptsNumericStrings(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Content-Type") != "application/json" {
			w.WriteHeader(http.StatusUnsupportedMediaType)
		}
		_, _ = io.WriteString(w, `{"device_code":"d","user_code":"7GQ2-KD4X","verification_uri":"https://a/",
			"expires_in":"600","interval":"7"}`)
	}))
	t.Cleanup(server.Close)
	attempt, err := Provider{URL: server.URL, Client: server.Client()}.BeginLogin(t.Context())
	if err != nil || attempt.Interval != 7*time.Second || attempt.ExpiresAt.IsZero() {
		t.Errorf("actual %+v, %v", attempt, err)
	}
}

func TestErrorKeepsMaskedReason(t *testing.T) {
	p := newStubProvider(t, 400, `{"response":{"error":"invalid_grant","message":"refresh-1 was revoked"}}`)
	_, err := p.RefreshCredential(t.Context(), &auth.Credential{RefreshToken: "refresh-1"})
	if actual, expected := auth.GetReason(err), "... was revoked"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}
