package agents

import (
	"os"
	"slices"
	"strings"

	"mcp-connect/internal/agents/command"
)

// GetDirectory returns the working directory that a replacement of e must keep, or "": the open
// project if e refers to it, or the one that an earlier install set if that still exists.
func (e Entry) GetDirectory() string {
	if slices.ContainsFunc(e.Args, func(arg string) bool { return strings.Contains(arg, command.WorkspaceVariable) }) {
		return command.WorkspaceVariable
	}
	directory := command.GetDirectory(e.Args)
	if _, err := os.Stat(directory); err != nil {
		return ""
	}
	return directory
}
