package upstream

import (
	"errors"
	"net/http"

	"mcp-connect/internal/apperror"
)

// IsTransient reports whether err means that the server is unavailable or rate-limited.
func IsTransient(err error) bool {
	status, isStatusError := errors.AsType[*StatusError](err)
	return errors.Is(err, apperror.RemoteUnavailable) || isStatusError && status.Status == http.StatusTooManyRequests
}
