package upstream

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
	"mcp-connect/internal/httpclient"
	"mcp-connect/internal/mcp/wire"
	"mcp-connect/internal/platform/version"
)

// An Authorizer supplies the bearer token.
type Authorizer interface {
	// GetToken returns the token to send, or "" to send none.
	GetToken(ctx context.Context) (string, error)
	// HandleRejection is called when the server rejects a token. It returns nil if the request
	// should be retried with a new token, and otherwise an error with the action for the user.
	HandleRejection(ctx context.Context, refusal auth.Rejection) error
}

// An endpoint makes authorized requests to a server's origin.
type endpoint struct {
	*session
	client     *http.Client
	url        *url.URL
	header     http.Header
	authorizer Authorizer   // nil if the config itself supplies the Authorization header
	lastToken  atomic.Value // the last token sent
}

func newEndpoint(s *session, client *http.Client) (*endpoint, error) {
	e := &endpoint{session: s, client: client, header: http.Header{"User-Agent": {"mcp-connect/" + version.Number}}}
	var err error
	if e.url, err = url.Parse(s.entry.URL); err != nil {
		return nil, apperror.New(apperror.ConfigInvalid, apperror.StageEndpoint, "the server's URL is malformed").
			WithAction("correct it in the config")
	}
	for name, value := range s.entry.Headers {
		e.header.Set(name, value)
	}
	if e.header.Get("Authorization") == "" {
		e.authorizer = s.conn.options.Auth
	}
	return e, nil
}

// newVersionHeader returns a header with the protocol version, if one has been negotiated.
func (e *endpoint) newVersionHeader() http.Header {
	const name = "Mcp-Protocol-Version"
	if e.isModern {
		return http.Header{name: {wire.ModernVersion}}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.info.Version == "" {
		return http.Header{}
	}
	return http.Header{name: {e.info.Version}}
}

// sendAuthorized sends message, or no body if it is nil, and handles rejected credentials. The
// caller handles every other status.
func (e *endpoint) sendAuthorized(
	ctx context.Context,
	method string,
	target *url.URL,
	header http.Header,
	message *wire.Message,
) (*http.Response, error) {
	var hasRerunCommand, hasRenewedToken bool
	for {
		run, err := e.acquireHeaders(ctx)
		if err != nil {
			return nil, err
		}
		usesAuthorizer := e.authorizer != nil && !run.hasAuthorization()
		var token string
		if usesAuthorizer {
			if token, err = e.authorizer.GetToken(ctx); err != nil {
				return nil, err
			}
			e.recordToken(token)
		}
		e.lastToken.Store(token)
		resp, err := e.sendOnce(ctx, method, target, run.mergeHeaders(header), message, token)
		if err != nil {
			return nil, err
		}
		rejection, isRejected := auth.ParseRejection(resp)
		if !isRejected {
			return resp, nil
		}
		status, _ := e.readStatusError(resp)
		isRunRejected := run != nil && resp.StatusCode == http.StatusUnauthorized
		if isRunRejected {
			e.conn.headers.discardRun(run)
		}
		mayNeedLogin := token != "" || e.entry.Auth != nil || resp.Header.Get("WWW-Authenticate") != ""
		switch {
		case isRunRejected && !hasRerunCommand:
			hasRerunCommand = true
		case run != nil && (!usesAuthorizer || !mayNeedLogin):
			return nil, appendReason(errCommandHeadersRejected, status.Reason)
		case !usesAuthorizer:
			return nil, appendReason(errHeaderRejected, status.Reason).WithCause(errHeaderRejected)
		default:
			rejection.Token, rejection.IsRetry = token, hasRenewedToken
			if err := e.authorizer.HandleRejection(ctx, rejection); err != nil {
				return nil, explainRejection(err, token, status)
			}
			hasRenewedToken = true
		}
		if e.conn.isBilledCall(message) {
			return nil, errNotResent
		}
	}
}

// sendOnce sends one HTTP request. It adds to header the configured headers that header lacks.
func (e *endpoint) sendOnce(
	ctx context.Context,
	method string,
	target *url.URL,
	header http.Header,
	message *wire.Message,
	token string,
) (*http.Response, error) {
	req := &http.Request{Method: method, URL: target, Host: e.header.Get("Host"), Header: header}
	for name, value := range e.header {
		if header[name] == nil {
			header[name] = value
		}
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	var body []byte
	if message != nil {
		body = message.EncodeLine()
		req.Header.Set("Content-Type", "application/json")
	}
	req, wasSent := httpclient.PreventReplay(ctx, req, body)
	resp, err := e.client.Do(req)
	if err == nil {
		return resp, nil
	}
	failure := httpclient.NewUnreachableError(apperror.StageTransport, "the server", err)
	switch {
	case ctx.Err() != nil:
		failure = getContextError(ctx)
	case wasSent():
		failure = failure.WithCause(errors.Join(err, errConnectionBroken))
	}
	if wasSent() && message != nil {
		return nil, markOutcomeUnknown(failure, message.Method)
	}
	return nil, failure
}

// discardResponse closes a response, reading a short body so that its connection is reused.
func discardResponse(resp *http.Response) {
	if resp.ContentLength >= 0 {
		_, _ = io.CopyN(io.Discard, resp.Body, 64<<10)
	}
	_ = resp.Body.Close()
}

func isSuccess(resp *http.Response) bool { return resp.StatusCode/100 == 2 }

func isEventStream(resp *http.Response) bool {
	return isSuccess(resp) && strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")
}
