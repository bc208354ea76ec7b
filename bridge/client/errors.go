package client

import (
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/diagnostics/startup"
	"mcp-connect/internal/mcp/wire"
)

// A Code classifies a failure, as the command's --json errors do. It is itself an
// error, so that errors.Is(err, ErrPermissionDenied) works.
type Code string

func (c Code) Error() string { return string(c) }

// The codes.
const (
	ErrToolFailed       = Code(apperror.ToolFailed)     // TOOL_EXECUTION_FAILED
	ErrResourceFailed   = Code(apperror.ResourceFailed) // RESOURCE_READ_FAILED
	ErrRequestRefused   = Code(apperror.RequestRefused)
	ErrPermissionDenied = Code(apperror.PermissionDenied)
	ErrCancelled        = Code(apperror.Cancelled) // REQUEST_CANCELLED
	ErrTimeout          = Code(apperror.Timeout)   // REQUEST_TIMEOUT
	ErrLimitExceeded    = Code(apperror.LimitExceeded)
	ErrProtocol         = Code(apperror.ProtocolError) // PROTOCOL_ERROR

	ErrConfigInvalid        = Code(apperror.ConfigInvalid)
	ErrNotFound             = Code(apperror.ServerNotFound) // CONNECTION_NOT_FOUND
	ErrUnsupportedTransport = Code(apperror.UnsupportedTransport)
	ErrRuntimeUnavailable   = Code(apperror.RuntimeUnavailable)
	ErrRemoteUnavailable    = Code(apperror.RemoteUnavailable)
	ErrConnectionFailed     = Code(apperror.ConnectionFailed)

	ErrLoginRequired         = Code(apperror.LoginRequired)
	ErrAuthExpired           = Code(apperror.AuthExpired)
	ErrCredentialUnavailable = Code(apperror.CredentialUnavailable)

	ErrBusy             = Code(apperror.Busy)
	ErrStateUnavailable = Code(apperror.StateUnavailable)
	ErrInternal         = Code(apperror.Internal) // INTERNAL_ERROR
)

// An Error describes a failure and the next action. Its chain reaches the cause, such
// as [context.Canceled] or a server's [*jsonrpc.Error].
type Error struct {
	Code    Code
	Stage   string
	Message string
	Action  string
	// MayHaveRun marks a request that was sent and has no response.
	MayHaveRun bool
	// Details is the failed tool's result, the server's JSON-RPC error or the
	// diagnosis of a local server that did not start. Otherwise it is nil.
	Details json.RawMessage

	cause error
}

func (e *Error) Error() string { return e.Message + "; " + e.Action }

// Is reports whether target is e's Code.
func (e *Error) Is(target error) bool { return target == error(e.Code) }

// Unwrap returns the cause, if any. Unlike e, its text may hold a secret.
func (e *Error) Unwrap() error { return e.cause }

func newError(failure *apperror.Error) *Error {
	e := &Error{
		Code: Code(failure.Code), Stage: string(failure.Stage), Message: failure.Message, Action: failure.Action,
		MayHaveRun: failure.Outcome == apperror.OutcomeUnknown, cause: failure.Unwrap(),
	}
	if rpcError, ok := errors.AsType[*jsonrpc.Error](failure); ok {
		e.Details = wire.MustMarshal(rpcError)
	} else if diagnosis := startup.FindDiagnosis(failure); diagnosis != nil {
		e.Details = wire.MustMarshal(diagnosis)
	}
	return e
}

func convertError(err error) error {
	if err == nil {
		return nil
	}
	return newError(apperror.FromError(err))
}
