package upstream

import (
	"errors"
	"net/http"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/wire"
	"mcp-connect/internal/platform/termtext"
)

// validateResponse returns an error unless response is a JSON-RPC error or a valid
// result of request.
func (s *session) validateResponse(request, response *wire.Message) error {
	violation := response.ValidateEnvelope()
	if violation == nil && response.Error == nil {
		violation = s.validateResult(request, response.Result)
	}
	switch {
	case violation == nil:
		return nil
	case response.HTTPStatus != 0: // the status still determines whether the request ran
		return classifyStatus(getResponseStatus(response), request)
	}
	failure := apperror.New(apperror.ProtocolError, apperror.StageTransport, "the server's response is invalid: %v",
		violation).WithAction("check the server's log")
	return markOutcomeUnknown(appendReason(failure, getResponseReason(response)), request.Method)
}

func (s *session) validateResult(request *wire.Message, result wire.Object) error {
	if request.Method == wire.CallTool && s.findCreatedTask(result) != nil {
		return nil
	}
	resultType := result.GetString("resultType")
	if !s.isModern || resultType == "" || resultType == "complete" {
		return wire.ValidateResult(request, result)
	}
	// Only a modern agent can interpret another type, such as input_required.
	if request.GetMeta().Get(wire.MetaVersion) == nil || getStage(request.Method) == apperror.StageCatalog {
		return errors.New(`"resultType" is not "complete"`)
	}
	return nil
}

// GetStatusError returns the failure that the HTTP status of an error response
// reports, if that status is about the caller or the server's availability and
// not about request itself. Otherwise it returns nil.
func GetStatusError(request, response *wire.Message) error {
	switch response.HTTPStatus {
	case http.StatusPaymentRequired, http.StatusForbidden, http.StatusProxyAuthRequired, http.StatusRequestTimeout,
		http.StatusMisdirectedRequest, http.StatusTooEarly, http.StatusTooManyRequests:
	default:
		if response.HTTPStatus < http.StatusBadGateway { // servers use 500 and 501 for their own JSON-RPC errors
			return nil
		}
	}
	failure := apperror.FromError(classifyStatus(getResponseStatus(response), request))
	return assignStage(failure.WithCause(errors.Join(failure.Unwrap(), response.GetError())), request.Method)
}

// getResponseStatus returns the HTTP status of an error response, with its error text as the reason.
func getResponseStatus(response *wire.Message) *StatusError {
	return &StatusError{
		Status:     response.HTTPStatus,
		Reason:     termtext.TruncateRunes(getResponseReason(response), maxReasonLength),
		RetryAfter: response.RetryAfter,
	}
}
