package token

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
)

// A Source is the upstream.Authorizer of a stored login. It caches the credential, so that a request
// makes no keyring call. selectAction decides what it does; its methods perform the actions.
type Source struct {
	Account

	// lastUsed is the credential that GetToken returned last, for use while mu is locked.
	lastUsed atomic.Pointer[auth.Credential]

	// mu guards the fields below. Unexported methods require it unless they lock it.
	mu      sync.Mutex
	current *auth.Credential // nil if there is no login
	storage storageState
	// ephemeral is a client-credentials token that was obtained without a login. It is not stored, so
	// that such a server works without a credential store.
	ephemeral *auth.Credential
	// connectedLoginID is the login for which the connection was last opened or reset.
	connectedLoginID *string
	// adoptedToken is the access token of the last actionAdoptToken.
	adoptedToken string
	hasRefreshed bool
	cooldown     cooldown
}

// ErrNoToken marks the error of a request that was not sent because no token was available.
var ErrNoToken = errors.New("no token to send")

// GetToken implements upstream.Authorizer.
func (s *Source) GetToken(ctx context.Context) (string, error) {
	token, err := s.acquireToken(ctx)
	if err != nil {
		return "", apperror.FromError(err).WithCause(errors.Join(err, ErrNoToken))
	}
	return token, nil
}

// acquireToken locks s.mu and calls loadToken, in a goroutine if that may block on a refresh.
func (s *Source) acquireToken(ctx context.Context) (string, error) {
	loadAndUnlock := func() (string, error) {
		defer s.mu.Unlock()
		return s.loadToken(ctx)
	}
	if !s.mu.TryLock() {
		// A slow refresh delays only the request that started it.
		if credential := s.lastUsed.Load(); credential != nil && credential.IsUsable() {
			return credential.AccessToken, nil
		}
		return runDetached(ctx, func() (string, error) {
			s.mu.Lock()
			return loadAndUnlock()
		})
	}
	if s.storage == storageLoaded && s.getAction(eventTokenRequested) != actionRefresh {
		return loadAndUnlock()
	}
	return runDetached(ctx, loadAndUnlock)
}

// loadToken handles eventTokenRequested. It returns "" if the request is to have no token.
func (s *Source) loadToken(ctx context.Context) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err // the caller has returned, and may have closed s
	}
	// After a login error, another process may have logged in.
	if s.storage != storageLoaded || s.checkLogin() != nil {
		if err := s.loadCredential(ctx); err != nil {
			return "", err
		}
	}
	if s.getAction(eventTokenRequested) == actionRefresh {
		previous := s.current
		err := s.refreshToken(ctx, previous.AccessToken)
		if err != nil && !previous.IsUsable() { // an unexpired token remains in use after a failed refresh
			return "", err
		}
	}
	if err := s.checkLogin(); err != nil {
		return "", err
	}
	s.lastUsed.Store(s.current)
	return s.getAccessToken(), nil
}

// HandleRejection implements upstream.Authorizer.
func (s *Source) HandleRejection(ctx context.Context, rejection auth.Rejection) error {
	_, err := runDetached(ctx, func() (struct{}, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		return struct{}{}, s.prepareRetry(ctx, rejection)
	})
	return err
}

// prepareRetry obtains a token with which to retry a rejected request, or returns the request's error.
func (s *Source) prepareRetry(ctx context.Context, rejection auth.Rejection) error {
	if err := ctx.Err(); err != nil {
		return apperror.FromError(err) // the caller has returned, and may have closed s
	}
	s.lastUsed.Store(nil)
	if err := s.loadCredential(ctx); err != nil {
		return err
	}
	challenge := s.RecordChallenge(rejection, s.current)
	input := classifyRejection(rejection, s.getAccessToken(), s.adoptedToken)
	switch selected := s.getAction(input); selected {
	case actionAdoptToken:
		s.adoptedToken = s.current.AccessToken
		return nil
	case actionRequestClientToken:
		return s.requestClientToken(ctx, challenge)
	case actionRefresh:
		return s.refreshToken(ctx, rejection.Token)
	case actionRefreshAndFail:
		if err := s.refreshToken(ctx, rejection.Token); err != nil {
			return err
		}
		return errRefreshedAfterRetry
	default:
		return s.newActionError(selected, rejection.StatusCode)
	}
}

// checkLogin returns the error that prevents any request with the current credential, or nil.
func (s *Source) checkLogin() error { return s.newActionError(s.getAction(eventTokenRequested), 0) }

func (s *Source) getAction(input event) action {
	return selectAction(s.getLoginMode(), classifyCredential(s.current), input)
}

func (s *Source) getLoginMode() loginMode {
	switch {
	case s.UsesClientCredentials():
		return modeClientCredentials
	case s.Config.Preset != nil:
		return modeRequired
	default:
		return modeOnDemand
	}
}

func (s *Source) getAccessToken() string {
	if s.current == nil {
		return ""
	}
	return s.current.AccessToken
}

// Close waits for a refresh in progress, and makes a last attempt to save an unsaved token.
func (s *Source) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.storage == storageUnsaved {
		s.saveCredential(context.Background())
	}
	if s.current != nil && !s.current.RefreshedAt.IsZero() && !s.hasRefreshed {
		s.finishSavedRefresh(s.current.RefreshedAt)
	}
}
