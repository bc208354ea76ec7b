package bridge

import (
	"slices"

	"mcp-connect/internal/mcp/wire"
)

// This file describes the server's support for tasks in the agent's era. Package upstream
// translates the requests.

// convertTaskCapabilityToLegacy adds the legacy tasks capability for a server that has the extension.
func convertTaskCapabilityToLegacy(capabilities wire.Object) wire.Object {
	if !wire.HasTasksExtension(capabilities) {
		return capabilities
	}
	// The extension has no tasks/list.
	return capabilities.WithDefault("tasks", wire.Raw(`{"cancel":{},"requests":{"tools":{"call":{}}}}`))
}

// convertTaskCapabilityToModern replaces the legacy tasks capability with the extension.
func convertTaskCapabilityToModern(capabilities wire.Object) wire.Object {
	if wire.HasLegacyTasks(capabilities) {
		capabilities = wire.AddTasksExtension(capabilities)
	}
	return capabilities.Without("tasks")
}

// adaptTaskSupport returns tools with the taskSupport that applies to a call through the bridge.
func (b *bridge) adaptTaskSupport(tools []wire.Raw) []wire.Raw {
	info := b.server.GetStatus().Info
	if info == nil {
		return tools
	}
	capabilities := info.InitializeResult.GetObject("capabilities")
	isModernServer, isModernAgent := info.Version == wire.ModernVersion, b.isModern.Load()
	switch {
	case isModernServer && !isModernAgent && wire.HasTasksExtension(capabilities):
		// A modern server may create a task for any tool.
		return replaceTools(tools, func(wire.Object) bool { return true }, makeTaskOptional)
	case isModernServer || !wire.HasLegacyTasks(capabilities):
		return tools
	case isModernAgent:
		return replaceTools(tools, wire.RequiresTask, removeExecution)
	case !b.declaresTasks.Load(): // such an agent refuses to call a tool that requires a task
		return replaceTools(tools, wire.RequiresTask, makeTaskOptional)
	}
	return tools
}

// replaceTools returns a copy of tools in which convert has been applied to those that match.
func replaceTools(tools []wire.Raw, matches func(wire.Object) bool, convert func(wire.Object) wire.Object) []wire.Raw {
	tools = slices.Clone(tools)
	for index, raw := range tools {
		if tool, err := wire.ParseObject(raw); err == nil && matches(tool) {
			tools[index] = convert(tool).EncodeJSON()
		}
	}
	return tools
}

func makeTaskOptional(tool wire.Object) wire.Object {
	execution := tool.GetObject("execution").With("taskSupport", wire.Raw(`"optional"`))
	return tool.With("execution", execution.EncodeJSON())
}

func removeExecution(tool wire.Object) wire.Object { return tool.Without("execution") }
