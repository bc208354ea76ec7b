package upstream

import (
	"context"
	"sync"

	"mcp-connect/internal/mcp/wire"
)

// A taskToolIndex records which tools of a legacy server can be called only as tasks.
type taskToolIndex struct {
	mu           sync.Mutex
	requiresTask map[string]bool // by tool name
	hasToolList  bool            // the server has sent a list in this session
}

// listAndIndexTools sends a tools/list request, and indexes the page if the server has legacy tasks.
func (s *session) listAndIndexTools(ctx context.Context, request Request) (*wire.Message, error) {
	response, err := s.callServer(ctx, request)
	if err == nil && response.Error == nil && !s.isModern && s.supportsTasks() {
		s.tasks.tools.addListedTools(parsePageItems(wire.Tools, response.Result))
	}
	return response, err
}

// checkTaskRequired reports whether the named tool requires a task. It lists the tools only if the
// session has no list and the cache lacks the tool.
func (s *session) checkTaskRequired(ctx context.Context, name string) bool {
	index := &s.tasks.tools
	if isRequired, isKnown := index.findTool(name); isKnown {
		return isRequired
	}
	if s.conn.options.GetCachedTools != nil {
		index.addCachedTool(wire.FindByName(s.conn.options.GetCachedTools(), name))
	}
	if _, isKnown := index.findTool(name); !isKnown && !index.isLoaded() {
		s.refreshTaskTools(ctx)
	}
	isRequired, _ := index.findTool(name)
	return isRequired
}

func (s *session) refreshTaskTools(ctx context.Context) {
	_, _ = fetchAllPages(ctx, s.listAndIndexTools, wire.Tools) // on failure, the call reports the error
}

func (i *taskToolIndex) findTool(name string) (isRequired, isKnown bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	isRequired, isKnown = i.requiresTask[name]
	return isRequired, isKnown
}

func (i *taskToolIndex) isLoaded() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.hasToolList
}

func (i *taskToolIndex) addListedTools(tools []wire.Raw) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.hasToolList = true
	for _, raw := range tools {
		tool, _ := wire.ParseObject(raw)
		i.storeTool(tool)
	}
}

// addCachedTool adds tool, unless it is nil or the server has listed it in the meantime.
func (i *taskToolIndex) addCachedTool(tool wire.Object) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if _, isKnown := i.requiresTask[tool.GetString("name")]; tool != nil && !isKnown {
		i.storeTool(tool)
	}
}

// storeTool requires i.mu.
func (i *taskToolIndex) storeTool(tool wire.Object) {
	if i.requiresTask == nil {
		i.requiresTask = map[string]bool{}
	}
	i.requiresTask[tool.GetString("name")] = wire.RequiresTask(tool)
}
