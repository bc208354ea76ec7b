package upstream

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/wire"
)

// A StatusError is the cause of a failure that an HTTP status reported.
type StatusError struct {
	Status int
	// Reason is the server's explanation, sanitized and with secrets masked. It may be empty.
	Reason string
	// RetryAfter is the delay that the server requested, or 0.
	RetryAfter time.Duration

	location string // the target of a redirect, with secrets masked
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status))
}

// IsAboutCredentials reports whether the server's reason for HTTP 403 refers to the caller's
// credentials. Firewalls, quotas and checks of the Host header use that status too.
func (e *StatusError) IsAboutCredentials() bool {
	terms := []string{
		"key", "apikey", "token", "credential", "credentials", "permission", "permissions", "scope", "scopes",
		"account", "unauthorized", "authorized", "authenticated", "authentication", "authorization",
	}
	words := strings.FieldsFunc(strings.ToLower(e.Reason), func(r rune) bool { return !unicode.IsLetter(r) })
	return e.Status == http.StatusForbidden &&
		slices.ContainsFunc(words, func(word string) bool { return slices.Contains(terms, word) })
}

// readStatusError reads and closes the body of an HTTP error. response is nil unless the body is a
// JSON-RPC error.
func (e *endpoint) readStatusError(resp *http.Response) (status *StatusError, response *wire.Message) {
	const maxErrorBody, readTimeout = 1 << 20, 3 * time.Second
	defer resp.Body.Close()
	defer time.AfterFunc(readTimeout, func() { _ = resp.Body.Close() }).Stop() // the body may never end

	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status is sufficient after a read error
	body = unwrapEvent(body)
	if messages, _, err := wire.ParseMessages(body); err == nil && messages[0].Error.Get("code") != nil {
		response = messages[0]
	}
	status = &StatusError{Status: resp.StatusCode, RetryAfter: parseRetryAfter(resp.Header, time.Now())}
	if location, err := resp.Location(); err == nil && resp.StatusCode < http.StatusBadRequest {
		status.location = e.formatAddress(location)
	} else {
		status.Reason = e.sanitizeReason(extractReason(resp.Header, body))
	}
	return status, response
}

// classifyStatus returns the error for an HTTP error status in response to message.
func classifyStatus(status *StatusError, message *wire.Message) error {
	// A server may send 302 or 303 after it has processed a POST request.
	mayHaveRun := status.Status >= http.StatusInternalServerError ||
		status.Status == http.StatusFound || status.Status == http.StatusSeeOther
	if mayHaveRun {
		return markOutcomeUnknown(newStatusError(status), message.Method)
	}
	return newStatusError(status)
}

func newStatusError(status *StatusError) *apperror.Error {
	failure := apperror.New(apperror.RequestRefused, apperror.StageTransport, "the server responded with %v", status)
	if status.Status >= http.StatusInternalServerError {
		failure.Code = apperror.RemoteUnavailable
	}
	if status.location != "" {
		failure.Message += ", a redirect to " + status.location
	}
	return appendReason(failure, status.Reason).WithAction("%s", status.suggestAction()).WithCause(status)
}

func (e *StatusError) suggestAction() string {
	switch {
	case e.RetryAfter > 0:
		return fmt.Sprintf("try again in %v, as the server's Retry-After header requests", e.RetryAfter)
	case e.Status >= http.StatusInternalServerError:
		return "try again later"
	case e.Status == http.StatusTooManyRequests:
		return "wait, then try again"
	case e.IsAboutCredentials():
		return "check that this account or key may use the server"
	case e.Status == http.StatusForbidden:
		return "check the server's URL, and the access rules of the server and of any firewall in front of it"
	case e.Status == http.StatusMisdirectedRequest:
		return "check that the URL's host name is among the server's allowed hosts"
	case e.Status < http.StatusBadRequest:
		return "configure the address it redirects to: credentials are not sent on to another origin"
	}
	return "check the server's URL and the request"
}
