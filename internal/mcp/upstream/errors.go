package upstream

import (
	"context"
	"errors"
	"fmt"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/wire"
)

var (
	// errSessionGone means that the request was not executed, because its session no longer exists.
	errSessionGone = errors.New("session gone")
	// errConnectionBroken means that the request was sent and the connection ended before the
	// response.
	errConnectionBroken = errors.New("connection broken")

	errHeaderRejected = apperror.New(apperror.AuthExpired, apperror.StageCredentials,
		"the server rejected the configured Authorization header with HTTP 401").
		WithAction("check the secret or variable that the header names")
	errClosed = apperror.New(apperror.ConnectionFailed, apperror.StageShutdown, "the connection is closed").
			WithAction("connect again")

	errSessionExpired = apperror.New(apperror.ConnectionFailed, apperror.StageTransport,
		"the server no longer has the MCP session").WithAction("try again").WithCause(errSessionGone)
	errStreamInterrupted = apperror.New(apperror.RemoteUnavailable, apperror.StageTransport,
		"the connection to the server was interrupted").WithAction("try again").WithCause(errConnectionBroken)
	errNotResent = apperror.New(apperror.RequestRefused, apperror.StageCall,
		"the server refused the call without running it, because the login or session had to be renewed").
		WithAction("call again: a billed call is never resent automatically")
	errCrossOriginEndpoint = apperror.New(apperror.ConnectionFailed, apperror.StageInitialize,
		"the server's SSE endpoint event names a URL on another origin").
		WithAction("configure that origin's URL if you trust it: credentials are not sent on to another origin")
	errNoResponse = newProtocolError("the server's response body is not a JSON-RPC response")
	errTooLarge   = apperror.New(apperror.LimitExceeded, apperror.StageTransport,
		"the server's response is over the limit of 128 MiB").WithAction("request less data")
)

// An ExitError is the cause of a failure that a local server's exit reported.
type ExitError struct {
	Code   int    // -1 for a signal
	Stderr []byte // the end of standard error, which may contain secrets
}

func (e *ExitError) Error() string {
	if e.Code < 0 {
		return "was killed by a signal"
	}
	return fmt.Sprintf("exited with code %d", e.Code)
}

func newProtocolError(format string, args ...any) *apperror.Error {
	return apperror.New(apperror.ProtocolError, apperror.StageTransport, format, args...).
		WithAction("check that this is an MCP server")
}

// markOutcomeUnknown returns the error for a failed request that the server has received.
func markOutcomeUnknown(err error, method string) error {
	if isSafeMethod(method) {
		return err
	}
	return apperror.FromError(err).WithUnknownOutcome()
}

// getContextError returns the cause of ctx's cancellation as an *apperror.Error.
func getContextError(ctx context.Context) *apperror.Error {
	if e, ok := errors.AsType[*apperror.Error](context.Cause(ctx)); ok {
		return e
	}
	return apperror.FromError(ctx.Err())
}

// assignStage returns a copy of a transport error with the stage of the request's method.
func assignStage(err error, method string) error {
	e := *apperror.FromError(err)
	if e.Stage == apperror.StageTransport || e.Stage == apperror.StageProcess {
		e.Stage = getStage(method)
	}
	if e.Stage == apperror.StageInitialize && (e.Code == apperror.RequestRefused || e.Code == apperror.ProtocolError) {
		e.Code = apperror.ConnectionFailed
	}
	return &e
}

func getStage(method string) apperror.Stage {
	switch method {
	case wire.Initialize, wire.Discover:
		return apperror.StageInitialize
	case wire.ListTools, wire.ListPrompts, wire.ListResources, wire.ListTemplates:
		return apperror.StageCatalog
	}
	return apperror.StageCall
}
