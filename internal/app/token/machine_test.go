package token

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"mcp-connect/internal/auth"
)

func TestSelectAction(t *testing.T) {
	t.Parallel()
	const (
		send, omit, adopt       = actionSendToken, actionOmitToken, actionAdoptToken
		refresh, refreshAndFail = actionRefresh, actionRefreshAndFail
		client                  = actionRequestClientToken
		login, grant, scope     = actionFailLoginRequired, actionFailInvalidGrant, actionFailInsufficientScope
		key, rejected           = actionFailAPIKeyRejected, actionFailTokenRejected
	)
	// Each row has one action for each of these states.
	states := [...]credentialState{
		stateAbsent, stateInvalidGrant, stateAPIKey, stateNotRefreshable, stateFresh, stateRefreshDue,
	}
	type table map[event][len(states)]action
	defaults := table{
		eventTokenRequested:        {omit, grant, send, send, send, refresh},
		eventTokenRejected:         {login, grant, key, rejected, refresh, refresh},
		eventScopeRejected:         {scope, scope, scope, scope, scope, scope},
		eventOutdatedTokenRejected: {adopt, adopt, adopt, adopt, adopt, adopt},
		eventRetryRejected:         {login, rejected, key, rejected, rejected, rejected},
		eventRetryScopeRejected:    {scope, scope, scope, scope, scope, scope},
		eventAdoptedTokenRejected:  {login, rejected, key, rejected, refreshAndFail, refreshAndFail},
	}
	overridesByMode := map[loginMode]table{
		modeOnDemand: {},
		modeRequired: {eventTokenRequested: {login, grant, send, send, send, refresh}},
		modeClientCredentials: {
			eventTokenRequested: {omit, omit, send, send, send, refresh},
			eventTokenRejected:  {client, client, client, client, refresh, refresh},
			eventScopeRejected:  {client, client, client, client, client, client},
		},
	}
	for mode, overrides := range overridesByMode {
		for input, row := range defaults {
			if override, ok := overrides[input]; ok {
				row = override
			}
			for i, expected := range row {
				if actual := selectAction(mode, states[i], input); actual != expected {
					t.Errorf("selectAction(%q, %q, %q) = %q, expected %q", mode, states[i], input, actual, expected)
				}
			}
		}
	}
}

func TestClassifyRejection(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		rejection    auth.Rejection
		currentToken string
		expected     event
	}{
		{rejection: auth.Rejection{}, expected: eventTokenRejected},
		{rejection: auth.Rejection{Token: "old"}, expected: eventTokenRejected},
		{rejection: auth.Rejection{Token: "new"}, currentToken: "new", expected: eventTokenRejected},
		{rejection: auth.Rejection{Token: "old"}, currentToken: "new", expected: eventOutdatedTokenRejected},
		{rejection: auth.Rejection{StatusCode: http.StatusForbidden}, expected: eventScopeRejected},
		{rejection: auth.Rejection{Token: "old", IsRetry: true}, currentToken: "new", expected: eventRetryRejected},
		{rejection: auth.Rejection{Token: "adopted", IsRetry: true}, expected: eventAdoptedTokenRejected},
		{rejection: auth.Rejection{StatusCode: http.StatusForbidden, IsRetry: true}, expected: eventRetryScopeRejected},
	} {
		if actual := classifyRejection(test.rejection, test.currentToken, "adopted"); actual != test.expected {
			t.Errorf("%+v: event is %q, expected %q", test, actual, test.expected)
		}
	}
}

func TestClassifyCredential(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		expiresAt := time.Now().Add(time.Hour)
		refreshable := &auth.Credential{AccessToken: "access", RefreshToken: "refresh", ExpiresAt: expiresAt}
		assertState := func(credential *auth.Credential, expected credentialState) {
			t.Helper()
			if actual := classifyCredential(credential); actual != expected {
				t.Errorf("state is %q, expected %q", actual, expected)
			}
		}
		assertState(nil, stateAbsent)
		assertState(&auth.Credential{LoginID: "id"}, stateInvalidGrant)
		assertState(&auth.Credential{Source: auth.SourceAPIKey, AccessToken: "key"}, stateAPIKey)
		time.Sleep(59*time.Minute - time.Second)
		assertState(refreshable, stateFresh)
		time.Sleep(time.Second)
		assertState(refreshable, stateRefreshDue)
		assertState(&auth.Credential{AccessToken: "access", ExpiresAt: expiresAt}, stateNotRefreshable)
	})
}
