// Package shell formats command lines that a user can paste into a shell.
package shell

import (
	"os"
	"path/filepath"
	"strings"

	"mcp-connect/internal/platform/environ"
)

// GetSelfCommand returns the name of this executable if PATH resolves it, and otherwise its
// absolute path.
func GetSelfCommand(environment environ.Environment) string {
	path, err := os.Executable()
	if err != nil {
		return os.Args[0]
	}
	name := filepath.Base(os.Args[0])
	// npx and npm run add a node_modules directory to PATH only for their own duration.
	found, _ := environment.LookPath(name)
	if IsCurrentExecutable(environment, name) && !strings.Contains(found, "node_modules") {
		return name
	}
	return path
}

// IsCurrentExecutable reports whether command resolves to the running executable.
func IsCurrentExecutable(environment environ.Environment, command string) bool {
	statFile := func(path string, err error) os.FileInfo {
		if err != nil {
			return nil
		}
		info, _ := os.Stat(path)
		return info
	}
	return os.SameFile(statFile(os.Executable()), statFile(environment.LookPath(command)))
}
