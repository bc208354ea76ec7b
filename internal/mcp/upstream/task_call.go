package upstream

import (
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/wire"
)

// taskState is what a session knows about the server's tasks.
type taskState struct {
	detectOnce  sync.Once
	isSupported bool
	tools       taskToolIndex
	// handlers maps the ID of a task to the mcp.Handler of the server's messages about it, while a
	// taskWaiter waits for the task.
	handlers sync.Map
	relays   taskCache[*taskInputRelay] // for the tasks that a modern client polls
}

// supportsTasks reports whether the server declares tasks in the form of the session's era.
func (s *session) supportsTasks() bool {
	s.tasks.detectOnce.Do(func() {
		capabilities := s.info.InitializeResult.GetObject("capabilities")
		if s.isModern {
			s.tasks.isSupported = wire.HasTasksExtension(capabilities)
		} else {
			s.tasks.isSupported = wire.HasLegacyTasks(capabilities)
		}
	})
	return s.tasks.isSupported
}

// callWithTasks is callServer for a client whose support for tasks may differ from the server's.
func (s *session) callWithTasks(ctx context.Context, request Request) (*wire.Message, error) {
	switch request.Method {
	case wire.CallTool:
		return s.callTool(ctx, request)
	case wire.ListTools:
		return s.listAndIndexTools(ctx, request)
	case wire.GetTask, wire.TaskResult, wire.UpdateTask, wire.CancelTask:
		if isModernMessage(request.Message) == s.isModern || !s.supportsTasks() {
			break
		}
		if s.isModern {
			return s.serveLegacyTaskRequest(ctx, request)
		}
		return s.serveModernTaskRequest(ctx, request)
	}
	return s.callServer(ctx, request)
}

// callTool returns a task to a client that accepts one, and the task's result to any other client.
func (s *session) callTool(ctx context.Context, request Request) (*wire.Message, error) {
	isLegacyTaskCall := !wire.IsAbsent(request.Params.Get("task")) && !isModernMessage(request.Message)
	switch {
	case isLegacyTaskCall && !s.isModern:
		return s.callServer(ctx, request)
	case isLegacyTaskCall && s.supportsTasks():
		return s.createTaskForLegacyClient(ctx, request)
	}
	response, err := s.sendToolCall(ctx, request)
	if err != nil {
		return nil, err
	}
	task := s.findCreatedTask(response.Result)
	switch {
	case task == nil:
		return response, nil
	case declaresTasksExtension(request.Message) && s.isModern:
		return response, nil
	case declaresTasksExtension(request.Message) && s.supportsTasks():
		return s.adoptTaskForModernClient(task), nil
	}
	return s.runTaskToCompletion(ctx, request, task)
}

// sendToolCall sends request, as a task if a legacy server requires that for the tool.
func (s *session) sendToolCall(ctx context.Context, request Request) (*wire.Message, error) {
	if s.isModern || !s.supportsTasks() {
		return s.callServer(ctx, request)
	}
	name := request.Params.GetString("name")
	isTaskRequired := s.checkTaskRequired(ctx, name)
	response, err := s.callServer(ctx, setTaskParam(request, isTaskRequired))
	if err != nil || response.Error == nil || response.GetError().Code != jsonrpc.CodeMethodNotFound {
		return response, err
	}
	// With this code the server rejects a call of the wrong form without running it.
	s.refreshTaskTools(ctx)
	if s.checkTaskRequired(ctx, name) == isTaskRequired || s.conn.isBilledCall(request.Message) {
		return response, nil
	}
	return s.callServer(ctx, setTaskParam(request, !isTaskRequired))
}

func setTaskParam(request Request, isTask bool) Request {
	if isTask {
		request.Message = request.WithParams(request.Params.With("task", wire.Raw("{}")))
	}
	return request
}

// sendModernRound sends one round of a modern request. It adds the tasks extension to a tool call
// only if the client or the server requires it, because polling would slow an ordinary call.
func (s *session) sendModernRound(ctx context.Context, request Request) (*wire.Message, error) {
	if !request.acceptsTask {
		response, err := s.callWithParamHeaders(ctx, request)
		if err != nil || !isRejectedWithoutTasks(request.Message, response) || s.conn.isBilledCall(request.Message) {
			return response, err
		}
	}
	request.Message = declareTasksExtension(request.Message)
	return s.callWithParamHeaders(ctx, request)
}

// isRejectedWithoutTasks reports whether the server did not run request for lack of the tasks extension.
func isRejectedWithoutTasks(request, response *wire.Message) bool {
	return request.Method == wire.CallTool && response.Error != nil &&
		response.GetError().Code == wire.CodeMissingCapability &&
		wire.HasTasksExtension(response.Error.GetObject("data").GetObject("requiredCapabilities")) &&
		!declaresTasksExtension(request)
}

// findCreatedTask returns the task that the result of a tool call describes, or nil.
func (s *session) findCreatedTask(result wire.Object) wire.Object {
	var task wire.Object
	switch {
	case s.isModern && result.GetString("resultType") == "task":
		task = result
	case !s.isModern && result.Get("task") != nil:
		if blocks, _ := wire.ParseArray(result.Get("content")); len(blocks) == 0 { // otherwise the call is complete
			task = result.GetObject("task")
		}
	}
	if task.GetString("taskId") == "" {
		return nil
	}
	return task
}

// sendTaskRequest sends a task method in the server's era. handler may be nil.
func (s *session) sendTaskRequest(
	ctx context.Context, message *wire.Message, handler mcp.Handler,
) (*wire.Message, error) {
	if s.isModern {
		message = declareTasksExtension(s.addModernMeta(message))
	}
	return s.callServer(ctx, Request{Message: message, Handler: handler})
}

// dispatchTaskMessage passes a server's request or status notification to the handler of its task,
// and reports whether there is one.
func (s *session) dispatchTaskMessage(message *wire.Message) bool {
	var taskID string
	switch {
	case message.IsRequest():
		taskID = message.GetMeta().GetObject(wire.MetaRelatedTask).GetString("taskId")
	case message.Method == wire.TaskStatusChanged:
		taskID = message.Params.GetString("taskId")
	default:
		return false
	}
	value, _ := s.tasks.handlers.Load(taskID)
	handler, hasHandler := value.(mcp.Handler)
	if relay := s.tasks.relays.findValue(taskID); relay != nil && !hasHandler {
		handler, hasHandler = s.conn.limitHandler(relay), true // the handler of a client already has the limit
	}
	switch {
	case !hasHandler:
	case message.IsRequest():
		s.serveRequest(message, handler)
	default:
		handler.HandleNotification(message)
	}
	return hasHandler
}

func newTaskRequest(method, taskID string) *wire.Message {
	return &wire.Message{Method: method, Params: wire.NewObject("taskId", wire.EncodeString(taskID))}
}

func isModernMessage(message *wire.Message) bool {
	return message.GetMeta().Get(wire.MetaVersion) != nil
}

func declaresTasksExtension(message *wire.Message) bool {
	return wire.HasTasksExtension(message.GetMeta().GetObject(wire.MetaCapabilities))
}

func declareTasksExtension(message *wire.Message) *wire.Message {
	meta := message.GetMeta()
	capabilities := wire.AddTasksExtension(meta.GetObject(wire.MetaCapabilities))
	return message.WithMeta(meta.With(wire.MetaCapabilities, capabilities.EncodeJSON()))
}

func hasTaskEnded(task wire.Object) bool {
	status := task.GetString("status")
	return status == wire.TaskCompleted || status == wire.TaskFailed || status == wire.TaskCancelled
}

func setTaskStatus(task wire.Object, status string) wire.Object {
	return task.With("status", wire.EncodeString(status))
}

// renameMember returns object with the member oldName, if it has one, renamed to newName.
func renameMember(object wire.Object, oldName, newName string) wire.Object {
	if value := object.Get(oldName); value != nil {
		return object.Without(oldName).With(newName, value)
	}
	return object
}
