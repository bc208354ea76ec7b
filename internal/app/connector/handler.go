package connector

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcp-connect/internal/mcp/wire"
)

// An Elicitor presents the params of a server's elicitation/create to the user, and returns the
// result.
type Elicitor func(ctx context.Context, params wire.Object) (wire.Object, error)

// Progress is the params of a progress notification. Total is 0 if it is not known.
type Progress struct {
	Progress float64 `json:"progress"`
	Total    float64 `json:"total"`
	Message  string  `json:"message"`
}

// A clientHandler is the mcp.Handler of a Client. Both fields may be nil.
type clientHandler struct {
	elicit         Elicitor
	reportProgress func(Progress)
}

func (h clientHandler) HandleNotification(notification *wire.Message) {
	if notification.Method != wire.Progress || h.reportProgress == nil {
		return
	}
	var progress Progress
	if err := json.Unmarshal(notification.Params.EncodeJSON(), &progress); err == nil {
		h.reportProgress(progress)
	}
}

func (h clientHandler) HandleRequest(ctx context.Context, request *wire.Message) (*wire.Message, error) {
	if request.Method != wire.Elicit || h.elicit == nil {
		return wire.NewErrorResponse(jsonrpc.CodeMethodNotFound, "this client does not support the method", nil), nil
	}
	result, err := h.elicit(ctx, request.Params)
	return wire.NewResultResponse(result), err
}
