package upstream

import (
	"context"
	"crypto/rand"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/wire"
)

// This file presents the tasks of a legacy server to a modern client.

// A taskInputRelay is the mcp.Handler of one legacy task. It holds the server's requests, which the
// client reads with tasks/get and answers with tasks/update.
type taskInputRelay struct {
	ctx    context.Context // cancelled when the relay is removed from taskState.relays
	client mcp.Handler     // receives notifications; may be nil

	mu            sync.Mutex
	inputRequests wire.Object
	responses     map[string]chan *wire.Message // by key of inputRequests
	// results receives the outcome of the tasks/result during which the server sends its requests.
	// It is nil unless that request has been sent.
	results chan callOutcome
}

// adoptTaskForModernClient returns the modern response to the tool call that created task.
func (s *session) adoptTaskForModernClient(task wire.Object) *wire.Message {
	s.getInputRelay(task.GetString("taskId"))
	return wire.NewResultResponse(convertTaskToModern(task).With("resultType", wire.Raw(`"task"`)))
}

// getInputRelay returns the relay of a task, and creates it if necessary.
func (s *session) getInputRelay(taskID string) *taskInputRelay {
	return s.tasks.relays.getOrCreateValue(taskID, func() (*taskInputRelay, func()) {
		ctx, cancel := context.WithCancel(s.ctx)
		relay := &taskInputRelay{ctx: ctx, client: s.conn.options.Handler, responses: map[string]chan *wire.Message{}}
		return relay, cancel
	})
}

// serveModernTaskRequest responds to a modern client's tasks/get, tasks/update or tasks/cancel.
func (s *session) serveModernTaskRequest(ctx context.Context, request Request) (*wire.Message, error) {
	if request.Method == wire.TaskResult {
		return newUnknownTaskMethodResponse(request.Method), nil
	}
	request.markSent()
	taskID := request.Params.GetString("taskId")
	response, err := s.sendTaskRequest(ctx, newTaskRequest(wire.GetTask, taskID), nil)
	if err != nil || response.Error != nil {
		return response, err
	}
	task, relay := response.Result, s.getInputRelay(taskID)
	if hasTaskEnded(task) || request.Method == wire.CancelTask {
		defer s.tasks.relays.removeValue(taskID)
	}
	switch {
	case request.Method == wire.GetTask && hasTaskEnded(task):
		return s.describeEndedTask(ctx, task)
	case request.Method == wire.GetTask:
		return wire.NewResultResponse(relay.describeRunningTask(s, task)), nil
	case request.Method == wire.UpdateTask:
		relay.deliverResponses(request.Params.GetObject("inputResponses"))
	case !hasTaskEnded(task): // only a legacy server rejects the cancellation of an ended task
		response, err = s.sendTaskRequest(ctx, newTaskRequest(wire.CancelTask, taskID), nil)
		if err != nil || response.Error != nil {
			return response, err
		}
	}
	return wire.NewResultResponse(nil), nil
}

// describeEndedTask returns the modern response to tasks/get, which includes the result or error.
func (s *session) describeEndedTask(ctx context.Context, task wire.Object) (*wire.Message, error) {
	task = convertTaskToModern(task)
	if task.GetString("status") == wire.TaskCancelled {
		return wire.NewResultResponse(task), nil
	}
	request := newTaskRequest(wire.TaskResult, task.GetString("taskId"))
	response, err := s.sendTaskRequest(ctx, request, nil)
	if err == nil {
		err = GetStatusError(request, response)
	}
	if err != nil {
		return nil, err
	}
	if response.Error != nil {
		task = setTaskStatus(task, wire.TaskFailed).With("error", response.Error.EncodeJSON())
	} else { // in the modern version, a result with isError also completes the task
		result := response.Result.WithDefault("resultType", wire.Raw(`"complete"`))
		task = setTaskStatus(task, wire.TaskCompleted).With("result", result.EncodeJSON())
	}
	return wire.NewResultResponse(task), nil
}

// describeRunningTask returns the modern form of task. Its status is input_required exactly when
// there are requests to answer.
func (r *taskInputRelay) describeRunningTask(s *session, task wire.Object) wire.Object {
	r.mu.Lock()
	defer r.mu.Unlock()
	isResultPending := r.results != nil && len(r.results) == 0
	if task.GetString("status") == wire.InputRequired && !isResultPending {
		r.results = s.startLegacyResultRequest(r.ctx, task.GetString("taskId"), r)
	}
	task = convertTaskToModern(task)
	if len(r.inputRequests) == 0 {
		return setTaskStatus(task, wire.TaskWorking)
	}
	return setTaskStatus(task, wire.InputRequired).With("inputRequests", r.inputRequests.EncodeJSON())
}

func (r *taskInputRelay) HandleNotification(notification *wire.Message) {
	if r.client != nil && notification.Method != wire.TaskStatusChanged {
		r.client.HandleNotification(notification)
	}
}

func (r *taskInputRelay) HandleRequest(ctx context.Context, request *wire.Message) (*wire.Message, error) {
	key, responses := rand.Text(), make(chan *wire.Message, 1)
	inputRequest := wire.NewObject("method", wire.EncodeString(request.Method)).
		With("params", removeRelatedTask(request).Params.EncodeJSON())
	r.mu.Lock()
	r.inputRequests = r.inputRequests.With(key, inputRequest.EncodeJSON())
	r.responses[key] = responses
	r.mu.Unlock()
	select {
	case response := <-responses:
		return response, nil
	case <-ctx.Done():
		r.finishRequest(key, nil)
		return nil, ctx.Err()
	case <-r.ctx.Done():
		r.finishRequest(key, nil)
		return wire.NewErrorResponse(jsonrpc.CodeInternalError, "the task has ended or was abandoned", nil), nil
	}
}

func (r *taskInputRelay) deliverResponses(inputResponses wire.Object) {
	for key := range inputResponses.All() {
		r.finishRequest(key, wire.NewResultResponse(inputResponses.GetObject(key)))
	}
}

// finishRequest passes response to the request with the given key. It ignores an unknown key.
func (r *taskInputRelay) finishRequest(key string, response *wire.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if responses := r.responses[key]; responses != nil {
		responses <- response
		delete(r.responses, key)
		r.inputRequests = r.inputRequests.Without(key)
	}
}

func convertTaskToModern(task wire.Object) wire.Object {
	task = renameMember(task, "pollInterval", "pollIntervalMs")
	return renameMember(task, "ttl", "ttlMs").WithDefault("ttlMs", wire.Raw("null"))
}
