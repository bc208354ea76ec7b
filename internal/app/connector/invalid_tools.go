package connector

import (
	"maps"
	"slices"
	"sync"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp"
)

// invalidToolSet holds the tools that the connection has omitted from its lists.
type invalidToolSet struct {
	mu      sync.Mutex
	reasons map[string]string // by tool name
}

func (s *invalidToolSet) recordEvent(event mcp.Event) {
	if tool, ok := event.(mcp.InvalidTool); ok {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reasons[tool.Name] = tool.Reason
	}
}

// findError returns why the tool name was omitted, or nil.
func (s *invalidToolSet) findError(name string) *apperror.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	reason, ok := s.reasons[name]
	if !ok {
		return nil
	}
	return apperror.New(apperror.ProtocolError, apperror.StageCatalog, "the tool %q is hidden: %s", name, reason).
		WithAction("report this to the server's authors")
}

// ListInvalidTools returns an error for each tool that the lists so far have omitted as invalid.
func (c *Client) ListInvalidTools() []*apperror.Error {
	c.invalidTools.mu.Lock()
	names := slices.Sorted(maps.Keys(c.invalidTools.reasons))
	c.invalidTools.mu.Unlock()
	failures := make([]*apperror.Error, len(names))
	for i, name := range names {
		failures[i] = c.invalidTools.findError(name)
	}
	return failures
}
