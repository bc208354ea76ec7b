package login

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"mcp-connect/flows"
	"mcp-connect/internal/app/state"
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
	"mcp-connect/journal"
	"mcp-connect/steps"
)

// A PollRequest is the input of PollSession.
type PollRequest struct {
	SessionID string
	// Wait polls until the login ends.
	Wait bool
	// ReadRedirectURL, if set, returns the URL that the browser was redirected to.
	ReadRedirectURL func() (string, error)
}

// PollSession advances a login that any process has started.
func PollSession(ctx context.Context, host *state.Host, request PollRequest) (Progress, error) {
	pending, err := FindLogin(ctx, host, request.SessionID)
	if err != nil {
		return Progress{}, err
	}
	defer pending.Server.Close()
	if request.ReadRedirectURL == nil {
		err = pending.PollOnce(ctx)
	} else {
		redirectURL, readErr := request.ReadRedirectURL()
		if readErr != nil {
			return Progress{}, readErr
		}
		err = pending.SubmitRedirect(ctx, redirectURL)
	}
	if request.Wait && (err == nil || steps.IsTransient(err)) {
		err = pending.WaitForCompletion(ctx)
	}
	return pending.GetProgress(), err
}

// IsDone reports whether the login has succeeded.
func (l *Login) IsDone() bool { return l.run.Status == journal.Done }

// PollOnce advances the login if its poll interval has elapsed, and returns the error of a failed login.
func (l *Login) PollOnce(ctx context.Context) (err error) {
	l.run, err = flows.Login.ResumeRun(ctx, l.Server.Host.Journal, l.run, l.job)
	if err != nil {
		return err
	}
	switch code := apperror.Code(l.run.Code); {
	case l.run.Status == journal.Abandoned:
		return apperror.New(apperror.LoginExpired, apperror.StageLogin,
			"the login was cancelled, or replaced by a later one").WithAction("log in again")
	case l.run.Status != journal.Failed:
		l.startCallbackServer(ctx)
		return nil
	case l.job.Data.Failure != nil:
		return l.job.Data.Failure
	case code == apperror.LoginDenied:
		return auth.ErrDenied
	case code == apperror.LoginExpired:
		return auth.ErrExpired
	default:
		return apperror.New(apperror.LoginFailed, apperror.StageLogin, "the login has failed with %s", code).
			WithAction("log in again")
	}
}

// journalPollInterval is how often a waiting process checks whether another one has ended its login.
const journalPollInterval = 250 * time.Millisecond

// WaitForCompletion polls until the login ends. It retries after transient errors.
func (l *Login) WaitForCompletion(ctx context.Context) error {
	return l.WaitWithRedirects(ctx, nil, nil)
}

// WaitWithRedirects is WaitForCompletion, and also submits each URL from redirectURLs. It passes transient
// errors, and the error for a URL of another login, to onRetry, which may be nil.
func (l *Login) WaitWithRedirects(ctx context.Context, redirectURLs <-chan string, onRetry func(error)) error {
	for !l.IsDone() {
		var err error
		select {
		case <-time.After(min(time.Until(l.run.Deadline), journalPollInterval)):
			err = l.PollOnce(ctx)
		case address := <-redirectURLs:
			err = l.SubmitRedirect(ctx, address)
		case <-ctx.Done():
			return apperror.FromError(ctx.Err())
		}
		switch {
		case err == nil:
		case !errors.Is(err, errForeignRedirect) && (l.run.Status != journal.Parked || !steps.IsTransient(err)):
			return err
		case onRetry != nil:
			onRetry(err)
		}
	}
	return nil
}

var errForeignRedirect = apperror.New(apperror.LoginFailed, apperror.StageLogin,
	"that address does not belong to this login, which is still pending").
	WithAction("paste the whole address that the browser ended on")

// SubmitRedirect completes a browser login with the URL that the browser was redirected to.
func (l *Login) SubmitRedirect(ctx context.Context, address string) error {
	attempt, err := l.Server.Slots.Pending.LoadValue(ctx)
	if err != nil {
		return err
	}
	// Without an attempt the login has ended, and the poll returns its result.
	if attempt != nil && attempt.SessionID == l.run.Alias {
		redirectURL, err := url.Parse(strings.Trim(address, `'"`))
		if err != nil || !attempt.Browser.MatchesState(redirectURL.Query()) {
			return errForeignRedirect
		}
		l.job.RedirectQuery = redirectURL.Query()
		l.hasCallbackServer = true
	}
	return l.PollOnce(ctx)
}
