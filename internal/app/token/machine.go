package token

import "mcp-connect/internal/auth"

// A credentialState classifies the credential that a Source holds.
type credentialState string

const (
	stateAbsent         credentialState = "absent"
	stateInvalidGrant   credentialState = "invalid grant" // the authorization server rejected the refresh token
	stateAPIKey         credentialState = "API key"
	stateNotRefreshable credentialState = "not refreshable"
	stateFresh          credentialState = "fresh"
	stateRefreshDue     credentialState = "refresh due" // expired, or within the refresh margin
)

// An event is an input to a Source: a request for a token, or a rejection by the MCP server.
type event string

const (
	eventTokenRequested event = "token requested"

	// Rejections of a request's first attempt.
	eventTokenRejected event = "token rejected"
	eventScopeRejected event = "scope rejected"
	// The rejected token has since been replaced, by another request or process.
	eventOutdatedTokenRejected event = "outdated token rejected"

	// Rejections of a request's retry, which is its last attempt.
	eventRetryRejected      event = "retry rejected"
	eventRetryScopeRejected event = "retry scope rejected"
	// The retry used the token of actionAdoptToken, which may itself have expired.
	eventAdoptedTokenRejected event = "adopted token rejected"
)

// An action is the response of a Source to an event.
type action string

const (
	actionSendToken          action = "send token"
	actionOmitToken          action = "omit token"
	actionAdoptToken         action = "adopt token" // retry with the current token, without a refresh
	actionRefresh            action = "refresh"
	actionRefreshAndFail     action = "refresh and fail" // the new token is for later requests
	actionRequestClientToken action = "request client token"

	actionFailLoginRequired     action = "fail: login required"
	actionFailInvalidGrant      action = "fail: invalid grant"
	actionFailInsufficientScope action = "fail: insufficient scope"
	actionFailAPIKeyRejected    action = "fail: API key rejected"
	actionFailTokenRejected     action = "fail: token rejected"
)

// A loginMode is how a server obtains its first credential. It is constant for a Source.
type loginMode string

const (
	modeOnDemand          loginMode = "on demand" // a login is needed only if the server rejects a request
	modeRequired          loginMode = "required"  // no request is sent without a login
	modeClientCredentials loginMode = "client credentials"
)

// selectAction is the decision table of a Source. It has no side effects.
func selectAction(mode loginMode, state credentialState, input event) action {
	isRefreshable := state == stateFresh || state == stateRefreshDue
	needsNewToken := input == eventScopeRejected || input == eventTokenRejected && !isRefreshable
	switch {
	case input == eventTokenRequested:
		return selectRequestAction(mode, state)
	case input == eventOutdatedTokenRejected:
		return actionAdoptToken
	case mode == modeClientCredentials && needsNewToken:
		return actionRequestClientToken
	case input == eventScopeRejected || input == eventRetryScopeRejected:
		return actionFailInsufficientScope
	case state == stateAbsent:
		return actionFailLoginRequired
	case state == stateAPIKey:
		return actionFailAPIKeyRejected
	case input == eventTokenRejected && state == stateInvalidGrant:
		return actionFailInvalidGrant
	case input == eventTokenRejected && isRefreshable:
		return actionRefresh
	case input == eventAdoptedTokenRejected && isRefreshable:
		return actionRefreshAndFail
	default:
		return actionFailTokenRejected
	}
}

func selectRequestAction(mode loginMode, state credentialState) action {
	switch {
	case state == stateAbsent && mode == modeRequired:
		return actionFailLoginRequired
	case state == stateInvalidGrant && mode != modeClientCredentials:
		return actionFailInvalidGrant
	case state == stateAbsent || state == stateInvalidGrant:
		return actionOmitToken
	case state == stateRefreshDue:
		return actionRefresh
	default:
		return actionSendToken
	}
}

// classifyCredential returns the state of credential, which may be nil, at the current time.
func classifyCredential(credential *auth.Credential) credentialState {
	switch {
	case credential == nil:
		return stateAbsent
	case credential.Source == auth.SourceAPIKey:
		return stateAPIKey
	case credential.AccessToken == "":
		return stateInvalidGrant
	case !credential.IsRefreshable():
		return stateNotRefreshable
	case credential.NeedsRefresh():
		return stateRefreshDue
	default:
		return stateFresh
	}
}

// classifyRejection returns the event for rejection. currentToken is "" if there is none.
func classifyRejection(rejection auth.Rejection, currentToken, adoptedToken string) event {
	switch {
	case rejection.IsRetry && rejection.IsInsufficientScope():
		return eventRetryScopeRejected
	case rejection.IsRetry && rejection.Token == adoptedToken:
		return eventAdoptedTokenRejected
	case rejection.IsRetry:
		return eventRetryRejected
	case currentToken != "" && currentToken != rejection.Token:
		return eventOutdatedTokenRejected
	case rejection.IsInsufficientScope():
		return eventScopeRejected
	default:
		return eventTokenRejected
	}
}
