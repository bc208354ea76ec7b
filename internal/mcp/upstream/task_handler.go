package upstream

import (
	"context"
	"sync/atomic"

	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/wire"
)

// A taskClientHandler passes the server's messages about a task to the client that waits for it.
type taskClientHandler struct {
	client        mcp.Handler // may be nil
	progressToken wire.Raw
	// visibleTaskID is the task's ID if the client knows it, and "" if the client made an ordinary call.
	visibleTaskID string
	// pollRequests signals that the task should be polled before the interval has passed.
	pollRequests chan struct{}

	hasServerProgress  atomic.Bool
	statusMessageCount int
}

func newTaskClientHandler(client mcp.Handler, request *wire.Message) *taskClientHandler {
	handler := &taskClientHandler{
		client:        client,
		progressToken: request.GetMeta().Get("progressToken"),
		pollRequests:  make(chan struct{}, 1),
	}
	if request.Method == wire.TaskResult {
		handler.visibleTaskID = request.Params.GetString("taskId")
	}
	return handler
}

func (h *taskClientHandler) HandleNotification(notification *wire.Message) {
	switch notification.Method {
	case wire.TaskStatusChanged:
		if notification.Params.GetString("status") != wire.TaskWorking {
			h.requestPoll()
		}
		return
	case wire.Progress:
		h.hasServerProgress.Store(true)
	}
	if h.client != nil {
		h.client.HandleNotification(h.updateRelatedTask(notification))
	}
}

func (h *taskClientHandler) HandleRequest(ctx context.Context, request *wire.Message) (*wire.Message, error) {
	return callHandler(ctx, h.client, h.updateRelatedTask(request)), nil
}

// updateRelatedTask returns message with a reference to the task only if the client knows the task.
func (h *taskClientHandler) updateRelatedTask(message *wire.Message) *wire.Message {
	if h.visibleTaskID == "" {
		return removeRelatedTask(message)
	}
	return message.WithMeta(addRelatedTask(message.GetMeta(), h.visibleTaskID))
}

func (h *taskClientHandler) requestPoll() {
	select {
	case h.pollRequests <- struct{}{}:
	default:
	}
}

// reportStatusMessage sends message as progress, unless the server reports progress itself.
func (h *taskClientHandler) reportStatusMessage(message string) {
	if h.client == nil || h.progressToken == nil || h.hasServerProgress.Load() {
		return
	}
	h.statusMessageCount++
	params := wire.NewObject("progressToken", h.progressToken).
		With("progress", wire.MustMarshal(h.statusMessageCount)).
		With("message", wire.EncodeString(message))
	h.client.HandleNotification(&wire.Message{Method: wire.Progress, Params: params})
}

func addRelatedTask(meta wire.Object, taskID string) wire.Object {
	return meta.With(wire.MetaRelatedTask, wire.NewObject("taskId", wire.EncodeString(taskID)).EncodeJSON())
}

func removeRelatedTask(message *wire.Message) *wire.Message {
	meta := message.GetMeta()
	if meta.Get(wire.MetaRelatedTask) == nil {
		return message
	}
	return message.WithMeta(meta.Without(wire.MetaRelatedTask))
}
