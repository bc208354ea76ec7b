package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mcp-connect/internal/auth"
	"mcp-connect/internal/config"
	"mcp-connect/internal/mcp/wire"
	"mcp-connect/internal/platform/environ"
)

type staticAuthorizer string

func (a staticAuthorizer) GetToken(context.Context) (string, error) { return string(a), nil }

func (staticAuthorizer) HandleRejection(context.Context, auth.Rejection) error {
	return errors.New("unexpected rejection")
}

// connectToEchoServer returns a Conn to a server that responds to each request after the handshake
// with status and errorTemplate, in which %q is replaced by the request's credentials.
func connectToEchoServer(t *testing.T, status int, errorTemplate string) *Conn {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request, _ := wire.ParseObject(body)
		switch request.GetString("method") {
		case wire.Initialize:
			fmt.Fprintf(w, `{"id":%s,"result":{"protocolVersion":%q}}`, request.Get("id"), wire.LatestLegacyVersion)
		case wire.Initialized:
			w.WriteHeader(http.StatusAccepted)
		default:
			text := fmt.Sprintf("invalid %s, %s, %s", r.Header.Get("Authorization"), r.Header.Get("X-Tenant"), r.URL)
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"id":%s,"error":`+errorTemplate+`}`, request.Get("id"), text)
		}
	}))
	t.Cleanup(server.Close)
	entry := config.Entry{
		URL:     server.URL + "/?api_key=hunter2-in-query",
		Headers: map[string]string{"X-Tenant": "hunter2-in-header"},
	}
	conn := New(Options{
		Environment: environ.ReadProcess(),
		ExpandEntry: func(context.Context) (config.Entry, error) { return entry, nil },
		Auth:        staticAuthorizer("hunter2-in-token"),
	})
	t.Cleanup(conn.Close)
	return conn
}

const expectedMaskedText = "invalid Bearer ..., ..., /?api_key=..."

func TestErrorsMaskSecretsInServerText(t *testing.T) {
	t.Parallel()
	for status, errorTemplate := range map[int]string{
		http.StatusOK:              `%q`,
		http.StatusTooManyRequests: `{"code":-1,"message":%q}`,
	} {
		_, err := connectToEchoServer(t, status, errorTemplate).FetchList(t.Context(), wire.Tools)
		if err == nil || !strings.HasSuffix(err.Error(), expectedMaskedText) {
			t.Errorf("HTTP %d: actual %v, expected the suffix %q", status, err, expectedMaskedText)
		}
	}
}

func TestErrorResponseHasMaskedAndOriginalText(t *testing.T) {
	t.Parallel()
	conn := connectToEchoServer(t, http.StatusOK, `{"code":-1,"message":%q}`)
	response, err := conn.Call(t.Context(), Request{Message: &wire.Message{Method: wire.CallTool}})
	if err != nil {
		t.Fatal(err)
	}
	if actual := response.GetError().Message; actual != expectedMaskedText {
		t.Errorf("actual %q, expected %q", actual, expectedMaskedText)
	}
	if encoded := string(response.EncodeLine()); !strings.Contains(encoded, "hunter2-in-header") {
		t.Errorf("the response to relay was modified: %s", encoded)
	}
}
