package supervisor

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/wire"
)

// A connectionHandler receives the server's messages that relate to no request.
type connectionHandler struct{ supervisor *Supervisor }

func (h connectionHandler) HandleNotification(notification *wire.Message) {
	s := h.supervisor
	if notification.Method == wire.Acknowledged || s.handleListChanged(notification) {
		return
	}
	s.handleEvent(mcp.Notification{Message: removeSubscriptionID(notification)})
}

func (h connectionHandler) HandleRequest(ctx context.Context, request *wire.Message) (*wire.Message, error) {
	caller := h.supervisor.caller.Load()
	if caller == nil || caller.Handler == nil {
		return wire.NewErrorResponse(jsonrpc.CodeMethodNotFound, "this client accepts no requests", nil), nil
	}
	return caller.Handler.HandleRequest(ctx, request)
}

// A requestHandler receives the server's messages that arrive on behalf of one request.
type requestHandler struct {
	supervisor *Supervisor
	caller     *mcp.Caller
	token      progressToken
}

func (h *requestHandler) HandleNotification(notification *wire.Message) {
	if h.caller.Handler == nil || isConnectionWide(notification.Method) {
		connectionHandler{h.supervisor}.HandleNotification(notification)
		return
	}
	h.caller.Handler.HandleNotification(h.token.restoreToken(removeSubscriptionID(notification)))
}

func (h *requestHandler) HandleRequest(ctx context.Context, request *wire.Message) (*wire.Message, error) {
	if h.caller.Handler == nil {
		return connectionHandler{h.supervisor}.HandleRequest(ctx, request)
	}
	return h.caller.Handler.HandleRequest(ctx, request)
}

// isConnectionWide reports whether a notification concerns every caller, on whichever stream it
// arrives.
func isConnectionWide(method string) bool {
	return method == wire.ResourceUpdated || method == wire.Acknowledged || len(wire.FindChangedLists(method)) > 0
}

// removeSubscriptionID removes the ID of the connection's own stream, which no caller knows.
func removeSubscriptionID(notification *wire.Message) *wire.Message {
	meta := notification.GetMeta()
	if meta.Get(wire.MetaSubscription) == nil {
		return notification
	}
	return notification.WithMeta(meta.Without(wire.MetaSubscription))
}

func (s *Supervisor) waitBeforeRead() {
	if caller := s.caller.Load(); caller != nil && caller.WaitBeforeRead != nil {
		caller.WaitBeforeRead()
	}
}
