package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/mockserver"
)

func TestRegistrationCoversRequestedScopes(t *testing.T) {
	t.Parallel()
	registeredScopes := make(chan string, 10)
	oauth := mockserver.OAuthOptions{CallScope: "write"}
	fixture := newInterceptedFixture(t, oauth, func(_ http.ResponseWriter, r *http.Request, body string) bool {
		var request struct{ Scope string }
		if r.URL.Path == mockserver.RegisterPath && json.Unmarshal([]byte(body), &request) == nil {
			registeredScopes <- request.Scope
		}
		return false
	})
	first := fixture.logIn()
	fixture.runJSON("call", "docs", "add", "a=1", "b=2").AssertExitCode(5)
	stepUp := fixture.logIn()
	fixture.logIn()
	fixture.assertRequestCount(mockserver.RegisterPath, 2)
	close(registeredScopes)
	assertSequence(t, "registered scopes", []string{<-registeredScopes, <-registeredScopes},
		getAuthorizationParameter(first, "scope"), getAuthorizationParameter(stepUp, "scope"))
}

func TestRegistrationIsRetriedWithoutRefusedValue(t *testing.T) {
	t.Parallel()
	for name, testCase := range map[string]struct {
		refusedText, errorCode, expectedHost string
		status                               int
	}{
		"firewall":  {"127.0.0.1", "", "localhost", http.StatusForbidden},
		"allowlist": {"127.0.0.1", "invalid_redirect_uri", "localhost", http.StatusBadRequest},
		"scope":     {`"scope"`, "invalid_client_metadata", "127.0.0.1", http.StatusBadRequest},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			refuse := func(w http.ResponseWriter, r *http.Request, body string) bool {
				return r.URL.Path == mockserver.RegisterPath && strings.Contains(body, testCase.refusedText) &&
					writeInterceptedResponse(w, testCase.status, map[string]string{"error": testCase.errorCode})
			}
			login := newInterceptedFixture(t, mockserver.OAuthOptions{}, refuse).logIn()
			assertContains(t, getAuthorizationParameter(login, "redirect_uri"), testCase.expectedHost)
		})
	}
}

func TestLoginOverSSHFallsBackToBrowser(t *testing.T) {
	t.Parallel()
	fixture := newOAuthFixture(t, mockserver.OAuthOptions{}).withVariables("SSH_CONNECTION=yes")
	fixture.service.FailRequests(mockserver.DevicePath, http.StatusBadRequest, mockserver.Always)
	fixture.runJSON("login", "docs", "--no-wait", "--device").AssertExitCode(1)
	fixture.logIn()
	fixture.assertRequestCount(mockserver.RegisterPath, 1)
}
