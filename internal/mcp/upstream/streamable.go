package upstream

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/apperror/recovery"
	"mcp-connect/internal/mcp/wire"
	"mcp-connect/internal/platform/retry"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// codeSessionNotFound is the JSON-RPC error code of the official SDKs for an unknown session.
	codeSessionNotFound = -32001
	// streamEndTimeout bounds the wait for the end of a stream after its response.
	streamEndTimeout = 5 * time.Millisecond
)

// streamableTransport is the Streamable HTTP transport, for legacy and modern versions.
type streamableTransport struct {
	*endpoint
	target    atomic.Pointer[url.URL] // the configured URL, or the one to which it redirects
	sessionID atomic.Pointer[string]
	// standaloneReady is done when the GET stream is open or standaloneOpenTimeout has elapsed. It
	// is nil if no GET stream was requested.
	standaloneReady context.Context
}

func newStreamableTransport(s *session, client *http.Client) (*streamableTransport, error) {
	e, err := newEndpoint(s, client)
	if err != nil {
		return nil, err
	}
	t := &streamableTransport{endpoint: e}
	t.target.Store(e.url)
	return t, nil
}

func (t *streamableTransport) buildHeaders(accept string) http.Header {
	header := t.newVersionHeader()
	header.Set("Accept", accept)
	if id := t.sessionID.Load(); id != nil {
		header.Set(sessionHeader, *id)
	}
	return header
}

func (t *streamableTransport) sendMessage(ctx context.Context, message *wire.Message, pending *pendingRequest) error {
	header := t.buildHeaders("application/json, text/event-stream")
	isVersionedInitialize := message.Method == wire.Initialize && message.GetMeta().Get(wire.MetaVersion) != nil
	if t.isModern || isVersionedInitialize {
		t.paramHeaders.setHeaders(header, message)
	}
	if pending != nil {
		pending.markSent() // concurrent HTTP requests have no defined order
		if t.standaloneReady != nil && !isSafeMethod(message.Method) {
			<-t.standaloneReady.Done() // a server drops its requests while no stream is open
		}
	}

	// The HTTP request must briefly outlive ctx. Otherwise the end of the call would close a
	// connection that becomes reusable after one more read.
	request, abort := context.WithCancelCause(t.ctx)
	detach := context.AfterFunc(ctx, func() { abort(getContextError(ctx)) })
	openStream, err := t.postMessage(request, header, message, pending)
	detach()
	if openStream == nil {
		abort(nil)
		return err
	}
	go func() {
		defer recovery.RecoverPanic()
		defer abort(nil)
		defer time.AfterFunc(cleanupTimeout, func() { abort(nil) }).Stop()
		_, _ = io.Copy(io.Discard, openStream)
		_ = openStream.Close()
	}()
	if isSafeMethod(message.Method) { // the next request follows immediately and can reuse the connection
		retry.Sleep(request, streamEndTimeout)
	}
	return nil
}

// postMessage posts message and reads its response. openStream is the response stream, if it has
// not ended yet.
func (t *streamableTransport) postMessage(
	ctx context.Context,
	header http.Header,
	message *wire.Message,
	pending *pendingRequest,
) (openStream io.ReadCloser, err error) {
	resp, err := t.postToTarget(ctx, &t.target, header, message)
	if err != nil {
		return nil, err
	}
	if !isSuccess(resp) {
		return nil, t.handleErrorStatus(ctx, resp, message, pending)
	}
	if id := resp.Header.Get(sessionHeader); id != "" && message.Method == wire.Initialize {
		t.sessionID.Store(&id)
	}
	if pending == nil || resp.StatusCode == http.StatusAccepted && t.standaloneReady != nil {
		discardResponse(resp)
		return nil, nil
	}
	openStream, err = t.readResponse(ctx, resp, pending)
	if err == nil {
		return openStream, nil
	}
	if ctx.Err() != nil {
		err = getContextError(ctx)
	}
	return nil, markOutcomeUnknown(err, message.Method)
}

// handleErrorStatus handles an HTTP error. A JSON-RPC error in the body is delivered as the
// server's response, with the status.
func (t *streamableTransport) handleErrorStatus(
	ctx context.Context,
	resp *http.Response,
	message *wire.Message,
	pending *pendingRequest,
) error {
	status, response := t.readStatusError(resp)
	hasResponse := response != nil && pending != nil && bytes.Equal(response.ID, pending.id)
	isEstablished := pending != nil && getStage(message.Method) != apperror.StageInitialize
	isSessionGone := isEstablished && isVersionMismatch(status.Status, response, hasResponse) ||
		t.sessionID.Load() != nil &&
			(status.Status == http.StatusNotFound || status.Status == http.StatusBadRequest) &&
			(!hasResponse || strings.Contains(strings.ToLower(string(response.Error.EncodeJSON())), "session"))
	mayBeToolError := hasResponse && !isSafeMethod(message.Method) // its text may refer to another kind of session
	switch {
	case !isEstablished:
	case isSessionGone && status.Status == http.StatusBadRequest && message.Method != wire.Ping:
		isSessionGone = t.isProbeRejected(ctx) // a 400 may concern only this request
	case (!isSessionGone || mayBeToolError) && status.Status == http.StatusNotFound && t.sessionID.Load() != nil:
		isSessionGone = t.isSessionNotFound(ctx, message, response)
	}
	switch {
	case isSessionGone:
		return appendReason(errSessionExpired, status.Reason)
	case hasResponse && (status.Status == http.StatusBadRequest || isEstablished):
		response.HTTPStatus, response.RetryAfter = status.Status, status.RetryAfter
		t.deliverResponse(response)
		return nil
	}
	return classifyStatus(status, message)
}

// isSessionNotFound reports whether response, which came with HTTP 404, concerns the session. Some
// servers use that status for a missing method or resource, even after they have run a tool.
func (t *streamableTransport) isSessionNotFound(ctx context.Context, request, response *wire.Message) bool {
	switch code := response.GetError().Code; {
	case code == jsonrpc.CodeMethodNotFound:
		return false
	case request.Method == wire.Ping, code == codeSessionNotFound && isSafeMethod(request.Method):
		return true
	}
	return t.isProbeRejected(ctx)
}

// isProbeRejected sends a request without side effects, and reports whether the server rejects its
// session or protocol version. Any other failure, such as a timeout, does not justify resending a call.
func (t *streamableTransport) isProbeRejected(ctx context.Context) bool {
	if !t.isModern {
		_, err := t.roundTrip(ctx, Request{Message: &wire.Message{Method: wire.Ping}})
		return errors.Is(err, errSessionGone) && t.ctx.Err() == nil // a closed session does not send the ping
	}
	response, err := t.roundTrip(ctx, Request{Message: t.addModernMeta(&wire.Message{Method: wire.Discover})})
	if err != nil {
		status, hasStatus := errors.AsType[*StatusError](err)
		return hasStatus && status.Status == http.StatusBadRequest
	}
	if response.Error == nil {
		return false
	}
	code := response.GetError().Code
	return response.HTTPStatus == http.StatusBadRequest ||
		code == wire.CodeUnsupportedVersion || code == jsonrpc.CodeMethodNotFound
}

// isVersionMismatch reports whether a stateless server has been replaced by one with another
// protocol version, which requires a new handshake.
func isVersionMismatch(status int, response *wire.Message, hasResponse bool) bool {
	return status == http.StatusBadRequest && (!hasResponse || response.GetError().Code == wire.CodeUnsupportedVersion)
}

func (t *streamableTransport) Close() {
	if t.sessionID.Load() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	token, _ := t.lastToken.Load().(string) // a token refresh could exceed cleanupTimeout
	header := t.conn.headers.getLatestRun().mergeHeaders(t.buildHeaders("*/*"))
	resp, err := t.sendOnce(ctx, http.MethodDelete, t.target.Load(), header, nil, token)
	if err == nil {
		discardResponse(resp)
	}
}
