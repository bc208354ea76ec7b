package upstream

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcp-connect/internal/mcp/wire"
)

// This file presents the tasks of a modern server to a legacy client.

const localTaskTTL = 10 * time.Minute

// A localTaskStore holds, in the modern form, the ended tasks that a legacy client expects and a
// modern server does not keep: calls that returned their result at once, and cancelled tasks.
type localTaskStore struct{ tasks taskCache[wire.Object] }

func (l *localTaskStore) addTask(task wire.Object) {
	taskID := task.GetString("taskId")
	l.tasks.getOrCreateValue(taskID, func() (wire.Object, func()) {
		expiry := time.AfterFunc(localTaskTTL, func() { l.tasks.removeValue(taskID) })
		return task, func() { expiry.Stop() }
	})
}

func (l *localTaskStore) findTask(taskID string) wire.Object { return l.tasks.findValue(taskID) }

// createTaskForLegacyClient sends a tool call that has the "task" parameter, and returns a task.
func (s *session) createTaskForLegacyClient(ctx context.Context, request Request) (*wire.Message, error) {
	request.Message = request.WithParams(request.Params.Without("task"))
	request.acceptsTask = true
	response, err := s.callServer(ctx, request)
	if err != nil || response.Error != nil {
		return response, err
	}
	task := s.findCreatedTask(response.Result)
	if task == nil {
		task = newCompletedTask(response.Result)
		s.conn.localTasks.addTask(task)
	}
	task = setTaskStatus(convertTaskToLegacy(task), wire.TaskWorking) // every legacy task starts in this status
	return wire.NewResultResponse(wire.NewObject("task", task.EncodeJSON())), nil
}

func newCompletedTask(result wire.Object) wire.Object {
	now := wire.EncodeString(time.Now().UTC().Format(time.RFC3339))
	return wire.NewObject("taskId", wire.EncodeString(rand.Text())).
		With("status", wire.EncodeString(wire.TaskCompleted)).
		With("createdAt", now).
		With("lastUpdatedAt", now).
		With("ttlMs", wire.MustMarshal(localTaskTTL.Milliseconds())).
		With("pollIntervalMs", wire.MustMarshal(minPollInterval.Milliseconds())).
		With("result", result.EncodeJSON())
}

// serveLegacyTaskRequest responds to a legacy client's tasks/get, tasks/result or tasks/cancel.
func (s *session) serveLegacyTaskRequest(ctx context.Context, request Request) (*wire.Message, error) {
	if request.Method == wire.UpdateTask {
		return newUnknownTaskMethodResponse(request.Method), nil
	}
	request.markSent()
	taskID := request.Params.GetString("taskId")
	task := s.conn.localTasks.findTask(taskID)
	if task == nil {
		response, err := s.sendTaskRequest(ctx, newTaskRequest(wire.GetTask, taskID), request.Handler)
		if err != nil || response.Error != nil {
			return response, err
		}
		task = response.Result
	}
	switch request.Method {
	case wire.TaskResult:
		return s.getResultForLegacyClient(ctx, request, task)
	case wire.CancelTask:
		return s.cancelTaskForLegacyClient(ctx, task)
	}
	return wire.NewResultResponse(convertTaskToLegacy(task)), nil
}

func (s *session) getResultForLegacyClient(
	ctx context.Context, request Request, task wire.Object,
) (response *wire.Message, err error) {
	if hasTaskEnded(task) {
		response = s.extractTaskResponse(task)
	} else {
		response, err = s.waitForTask(ctx, request, task)
	}
	if err != nil || response.Error != nil {
		return response, err
	}
	meta := addRelatedTask(response.Result.GetObject("_meta"), task.GetString("taskId"))
	return wire.NewResultResponse(response.Result.With("_meta", meta.EncodeJSON())), nil
}

// cancelTaskForLegacyClient cancels task. A modern server may continue it, but for a legacy client
// it must stay cancelled.
func (s *session) cancelTaskForLegacyClient(ctx context.Context, task wire.Object) (*wire.Message, error) {
	if hasTaskEnded(task) {
		message := "the task has already ended with status " + task.GetString("status")
		return wire.NewErrorResponse(jsonrpc.CodeInvalidParams, message, nil), nil
	}
	response, err := s.sendTaskRequest(ctx, newTaskRequest(wire.CancelTask, task.GetString("taskId")), nil)
	if err != nil || response.Error != nil {
		return response, err
	}
	task = setTaskStatus(task.Without("statusMessage"), wire.TaskCancelled)
	s.conn.localTasks.addTask(task)
	return wire.NewResultResponse(convertTaskToLegacy(task)), nil
}

func convertTaskToLegacy(task wire.Object) wire.Object {
	if task.GetObject("result").IsTrue("isError") {
		task = setTaskStatus(task, wire.TaskFailed)
	}
	task = task.Without("resultType", "result", "error", "inputRequests")
	task = renameMember(task, "pollIntervalMs", "pollInterval")
	return renameMember(task, "ttlMs", "ttl").WithDefault("ttl", wire.Raw("null"))
}

func newUnknownTaskMethodResponse(method string) *wire.Message {
	return wire.NewErrorResponse(jsonrpc.CodeMethodNotFound, "the client's protocol version has no "+method, nil)
}
