package upstream

import (
	"errors"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/wire"
	"mcp-connect/internal/platform/termtext"
)

// explainHandshakeError returns err with the reason in the server's response to the handshake, and
// whether it has a reason other than that the server lacks the handshake's method.
func explainHandshakeError(err error, response *wire.Message) (_ *apperror.Error, isSpecific bool) {
	failure := *apperror.FromError(err)
	if response == nil {
		status, isStatus := errors.AsType[*StatusError](err)
		return &failure, isStatus && status.Reason != "" &&
			status.Status != http.StatusNotFound && status.Status != http.StatusMethodNotAllowed
	}
	if response.Error == nil {
		versions := formatVersions(response)
		failure.Message += versions
		return &failure, versions != ""
	}
	isSpecific = response.GetError().Code != jsonrpc.CodeMethodNotFound
	reason := termtext.TruncateRunes(getResponseReason(response), maxReasonLength)
	if strings.Contains(failure.Message, reason) {
		return &failure, isSpecific
	}
	return appendReason(&failure, reason), isSpecific
}
