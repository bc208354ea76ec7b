package credentials

import (
	"context"
	"errors"

	"mcp-connect/internal/apperror"
)

// ErrNotFound means that a key has no value. An unreadable store returns apperror.CredentialUnavailable
// instead.
var ErrNotFound = errors.New("credential not found")

// The texts of these errors are shown to users.
var (
	errNewerVersion = errors.New("it was written by a newer version")
	errCorrupt      = errors.New("it is corrupt")
	errIncomplete   = errors.New("a part of it is missing from the keyring")
	errOtherSession = errors.New("it was saved in another desktop session, and this session's keyring lacks it")

	errNoBus           = errors.New("there is no D-Bus session bus")
	errKeyringTimeout  = errors.New("the call timed out, possibly at an unlock prompt")
	errKeyringRejected = errors.New("it is locked, is not running or refused the request")
)

// isReplaceable reports whether a record may be overwritten, given the error from reading it.
func isReplaceable(err error) bool {
	return err == nil || errors.Is(err, ErrNotFound) || errors.Is(err, errCorrupt)
}

// classifyError converts an error of this package to an apperror with a message and an action.
func classifyError(err error) error {
	newUnavailableError := func(format string, args ...any) *apperror.Error {
		return apperror.New(apperror.CredentialUnavailable, apperror.StageCredentials, format, args...).WithCause(err)
	}
	switch {
	case err == nil, errors.Is(err, ErrNotFound):
		return err
	case errors.Is(err, context.Canceled):
		return apperror.FromError(err)
	case errors.Is(err, errNewerVersion):
		return newUnavailableError("cannot use the stored credential: %v", err).WithAction("upgrade this program")
	case errors.Is(err, errCorrupt), errors.Is(err, errIncomplete), errors.Is(err, errOtherSession):
		return newUnavailableError("cannot read the stored credential: %v", err).
			WithAction("log in again, or set the secret again")
	}
	// The keyring's error text is omitted, because it may contain secrets.
	for _, reason := range []error{errNoBus, errKeyringTimeout, errKeyringRejected} {
		if errors.Is(err, reason) {
			return newUnavailableError("cannot use the OS keyring: %v", reason).
				WithAction("unlock or start the keyring and try again, or use owner-only files: " +
					"give `--store file` to login or secret set")
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return newUnavailableError("cannot lock the credential: another process is changing it").
			WithAction("respond to any keyring prompt, then try again")
	}
	return newUnavailableError("cannot use the credential files: %v", err).
		WithAction("free some space or correct the permissions: " +
			"the keyring and `--store file` both need the state directory")
}
