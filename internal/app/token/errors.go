package token

import (
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
)

var errRefreshedAfterRetry = apperror.New(apperror.RequestRefused, apperror.StageCredentials,
	"the server refused the request without running it, and the login has been renewed since").
	WithAction("try again")

var errStoreUnwritable = apperror.New(apperror.CredentialUnavailable, apperror.StageCredentials,
	"cannot refresh the token while the credential store is not writable").
	WithAction("unlock the keyring, or free some disk space")

// newActionError returns the error that selected reports, or nil if it is not a failure. statusCode is
// the HTTP status of the rejection, if there was one.
func (s *Source) newActionError(selected action, statusCode int) error {
	const stage = apperror.StageCredentials
	name := s.Config.Name
	switch selected {
	case actionFailLoginRequired:
		return apperror.New(apperror.LoginRequired, stage, "%s needs a login", name).
			WithAction("run `%s`", s.FormatCommand("login"))
	case actionFailInvalidGrant:
		failure := auth.ErrInvalidGrant
		if s.current != nil {
			failure = auth.AddReason(failure, s.current.RejectionReason)
		}
		return failure.WithAction("run `%s`", s.FormatCommand("login"))
	case actionFailInsufficientScope:
		return apperror.New(apperror.LoginRequired, stage, "%s requires more permissions than the login has", name).
			WithAction("run `%s`, which will ask for them", s.FormatCommand("login"))
	case actionFailAPIKeyRejected:
		return apperror.New(apperror.AuthExpired, stage, "%s refused the API key with HTTP %d", name, statusCode).
			WithAction("run `%s`", s.FormatCommand("login", "--legacy-api-key"))
	case actionFailTokenRejected:
		return apperror.New(apperror.AuthExpired, stage, "%s refused the stored login with HTTP %d", name, statusCode).
			WithAction("run `%s`", s.FormatCommand("login"))
	default:
		return nil
	}
}
