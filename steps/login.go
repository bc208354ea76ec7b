package steps

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
	"mcp-connect/internal/config"
	"mcp-connect/internal/platform/failpoint"
)

// The events of a login.
const (
	AuthorizationPending Event = "asked"
	Granted              Event = "granted"
	Expired              Event = "expired"
	Denied               Event = "denied"
)

// slowDownIncrement is what a server's slow_down adds to the interval (RFC 8628).
const slowDownIncrement = 5 * time.Second

// Login obtains a credential, verifies it and makes it the active one.
type Login struct {
	Account
	Data LoginData

	// Server is the unredacted form of Data.Server.
	Server config.Selector
	// Key is an API key to use in place of a grant.
	Key string
	// RedirectQuery is the query of the browser's redirect, if this process has it.
	RedirectQuery url.Values
	// CountTools lists the server's tools with c, and returns how many there are.
	CountTools func(ctx context.Context, c *auth.Credential) (int, error)
	// DiscardStepUp stops later logins from requesting the step-up scopes that active lacks.
	DiscardStepUp func(active *auth.Credential)
}

// LoginData is the journaled data of a login.
type LoginData struct {
	Server    config.Selector `json:"server"`
	Method    auth.Source     `json:"method,omitempty"` // if the user chose one
	Session   string          `json:"session,omitempty"`
	Browser   bool            `json:"browser,omitempty"` // it ends with a redirect
	ExpiresAt time.Time       `json:"expires_at,omitzero"`
	Interval  time.Duration   `json:"interval,omitempty"`
	NextPoll  time.Time       `json:"next_poll,omitzero"`
	SlowDown  bool            `json:"slow_down,omitempty"`
	Stage     string          `json:"stage,omitempty"`
	ToolCount int             `json:"tools,omitempty"`
	// Failure is the error that other polling processes report.
	Failure *apperror.Error `json:"failure,omitempty"`
}

// Record returns the data to journal.
func (l *Login) Record() any { return &l.Data }

// Alias returns the session ID with which the login is polled.
func (l *Login) Alias() string { return l.Data.Session }

// GetNextPollTime returns the earliest time of the next poll.
func (l *Login) GetNextPollTime() time.Time {
	if l.RedirectQuery != nil {
		return time.Time{}
	}
	if l.Data.ExpiresAt.Before(l.Data.NextPoll) {
		return l.Data.ExpiresAt
	}
	return l.Data.NextPoll
}

// RequestAuthorization starts the login and keeps its secrets in the pending slot.
func (l *Login) RequestAuthorization(ctx context.Context) (Event, error) {
	attempt, err := l.beginAttempt(ctx)
	if err != nil {
		l.handleGrantFailure(ctx, err)
		return "", err
	}
	l.Data.Session = attempt.SessionID
	l.Data.ExpiresAt = attempt.ExpiresAt
	l.Data.Interval = attempt.Interval
	l.Data.Browser = attempt.Browser != nil
	attempt.Server = l.Server
	event := AuthorizationPending
	switch {
	case attempt.Granted != nil:
		event = Granted
		attempt.Granted.LoginID = rand.Text()
	case l.Data.Browser:
		l.Data.NextPoll = attempt.ExpiresAt // there is nothing to poll until the redirect comes
	default:
		l.Data.NextPoll = time.Now().Add(attempt.Interval)
	}
	if err := l.Pending.SaveValue(ctx, attempt); err != nil {
		return "", err
	}
	return event, nil
}

// DiscardPending undoes RequestAuthorization. An unavailable store is not an error, because the next
// login overwrites the slot.
func (l *Login) DiscardPending(ctx context.Context) error {
	if err := l.discardPending(ctx); !errors.Is(err, apperror.CredentialUnavailable) {
		return err
	}
	return nil
}

func (l *Login) beginAttempt(ctx context.Context) (*auth.Attempt, error) {
	if l.Data.Method == auth.SourceAPIKey {
		if l.Key == "" {
			return nil, apperror.New(apperror.LoginFailed, apperror.StageLogin,
				"the interrupted login's API key was not kept").
				WithAction("log in again")
		}
		credential := &auth.Credential{Source: auth.SourceAPIKey, AccessToken: l.Key}
		return &auth.Attempt{SessionID: auth.NewSessionID(), Granted: credential}, nil
	}
	provider, err := l.GetProvider(ctx)
	if err != nil {
		return nil, err
	}
	return provider.BeginLogin(ctx)
}

// PollGrant makes one token request, which is pending until the user approves or denies the login.
func (l *Login) PollGrant(ctx context.Context) (Event, error) {
	attempt, err := l.loadAttempt(ctx)
	switch {
	case err != nil:
		return l.scheduleRetry(err)
	case attempt != nil && attempt.Granted != nil:
		l.Data.NextPoll = time.Time{}
		return Granted, nil
	case attempt == nil || !time.Now().Before(attempt.ExpiresAt):
		l.handleGrantFailure(ctx, auth.ErrExpired)
		return Expired, auth.ErrExpired
	}
	provider, err := l.GetProvider(ctx)
	if err != nil {
		return l.scheduleRetry(err)
	}
	// The code is single-use, so cancellation must not discard the response.
	attempt.Granted, err = provider.RedeemGrant(context.WithoutCancel(ctx), attempt)
	if pending, ok := errors.AsType[*auth.PendingError](err); ok {
		if l.Data.Browser {
			l.Data.NextPoll = attempt.ExpiresAt
			return RetryLater, nil
		}
		l.Data.SlowDown = pending.SlowDown
		l.Data.Stage = pending.Stage
		if pending.SlowDown {
			l.Data.Interval = max(l.Data.Interval+slowDownIncrement, pending.RetryAfter)
		}
		return l.scheduleRetry(nil)
	}
	l.handleGrantFailure(ctx, err)
	switch apperror.GetCode(err) {
	case "":
		failpoint.MarkPoint("login", "spent")
		attempt.Granted.LoginID = rand.Text()
		l.Data.NextPoll = time.Time{}
		if err := saveWithRetry(ctx, l.Pending, attempt); err != nil {
			_ = l.revokeGrant(ctx, attempt.Granted) // no copy of the token remains after this step
			l.Data.Failure = apperror.FromError(err)
			return "", err
		}
		return Granted, nil
	case apperror.LoginExpired:
		l.Data.Failure = apperror.FromError(err)
		return Expired, err
	case apperror.LoginDenied:
		l.Data.Failure = apperror.FromError(err)
		return Denied, err
	}
	return l.scheduleRetry(err)
}

// handleGrantFailure discards the step-up scopes if they may have caused err. The expiry of a browser login
// counts, because an authorization server may show its error in the browser without a redirect.
func (l *Login) handleGrantFailure(ctx context.Context, err error) {
	code := apperror.GetCode(err)
	if code == apperror.LoginFailed || code == apperror.LoginDenied || code == apperror.LoginExpired && l.Data.Browser {
		active, _ := l.Active.LoadValue(ctx) // an unreadable login has no scopes to keep
		l.DiscardStepUp(active)
	}
}

// loadAttempt returns the pending attempt. It first stores RedirectQuery in it, so that any process
// can continue the login.
func (l *Login) loadAttempt(ctx context.Context) (*auth.Attempt, error) {
	query := l.RedirectQuery
	l.RedirectQuery = nil
	attempt, err := l.Pending.LoadValue(ctx)
	if attempt == nil || !attempt.Browser.MatchesState(query) || attempt.Browser.CallbackQuery != nil {
		return attempt, err
	}
	attempt.Browser.CallbackQuery = query
	return attempt, l.Pending.UpdateValue(ctx, attempt)
}

// VerifyCredential checks that the MCP server accepts the granted token. It never refreshes the token.
func (l *Login) VerifyCredential(ctx context.Context) (Event, error) {
	attempt, err := l.Pending.LoadValue(ctx)
	switch {
	case err != nil:
		return l.scheduleRetry(err)
	case attempt == nil || attempt.Granted == nil:
		return "", auth.ErrExpired
	}
	if l.Data.ToolCount, err = l.CountTools(ctx, attempt.Granted); err != nil {
		return l.scheduleRetry(err)
	}
	return Done, nil
}

// ActivateCredential moves the verified token to the active slot.
func (l *Login) ActivateCredential(ctx context.Context) (Event, error) {
	attempt, err := l.Pending.LoadValue(ctx)
	if err == nil && attempt != nil {
		err = l.promoteCredential(ctx, attempt.Granted)
	}
	if err != nil {
		return l.scheduleRetry(err)
	}
	return Done, nil
}

func (l *Login) promoteCredential(ctx context.Context, granted *auth.Credential) error {
	// An interrupted attempt may have activated this login already, and a refresh may have rotated its token.
	if active, _ := l.Active.LoadValue(ctx); active == nil || active.LoginID != granted.LoginID {
		if err := l.retainForLogout(ctx, active); err != nil {
			return err
		}
		if err := l.Active.SaveValue(ctx, granted); err != nil {
			return err
		}
	}
	failpoint.MarkPoint("login", "promoted")
	l.NotifyChange(ctx)
	return l.clearPending(ctx)
}

// scheduleRetry parks the login for one interval, unless err is permanent or the login has expired.
func (l *Login) scheduleRetry(err error) (Event, error) {
	if err != nil && (!IsTransient(err) || time.Now().After(l.Data.ExpiresAt)) {
		l.Data.Failure = apperror.FromError(err)
		return "", err
	}
	l.Data.NextPoll = time.Now().Add(l.Data.Interval)
	return RetryLater, err
}

// IsTransient reports whether a retry may succeed after err.
func IsTransient(err error) bool {
	switch apperror.GetCode(err) {
	case apperror.RemoteUnavailable, apperror.Timeout, apperror.CredentialUnavailable,
		apperror.Cancelled, apperror.Busy:
		return true
	}
	return false
}
