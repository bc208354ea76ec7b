// Package statedir resolves the paths of the state directory and its contents.
package statedir

import (
	"cmp"
	"path/filepath"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/platform/environ"
)

// HomeVariable overrides the state directory. XDG variables are ignored, because some agents remove them
// and would then resolve a different directory than a terminal does.
const HomeVariable = "MCP_CONNECT_HOME"

// Dirs contains the two absolute directories from which all other paths are derived.
type Dirs struct {
	User  string // the user's home directory, or its override
	State string
}

// ResolveDirs returns the directories without creating them. A non-empty userHome overrides the user's
// home directory and takes precedence over HomeVariable.
func ResolveDirs(environment environ.Environment, userHome string) (Dirs, error) {
	var state string
	if userHome == "" {
		state = environment.GetVariable(HomeVariable)
		userHome = cmp.Or(environment.GetHomeDirectory(), state)
	}
	if userHome == "" {
		return Dirs{}, apperror.NewInvalidInput("cannot find the home directory: $HOME (%%USERPROFILE%%) is not set").
			WithAction("pass --home DIR or set %s", HomeVariable)
	}
	dirs := Dirs{User: environment.ResolvePath(userHome)}
	dirs.State = environment.ResolvePath(cmp.Or(state, filepath.Join(dirs.User, ".mcp-connect")))
	if !filepath.IsAbs(dirs.User) || !filepath.IsAbs(dirs.State) {
		return Dirs{}, apperror.NewInvalidInput("cannot resolve the home directory without a working directory").
			WithAction("pass an absolute --home")
	}
	return dirs, nil
}

// GetConfigPath returns the path of the default config file.
func (dirs Dirs) GetConfigPath() string { return filepath.Join(dirs.State, "config.json") }

// GetLockDir returns the directory of lock files.
func (dirs Dirs) GetLockDir() string { return filepath.Join(dirs.State, "locks") }

// GetCacheDir returns the directory of files that may be deleted at any time.
func (dirs Dirs) GetCacheDir() string { return filepath.Join(dirs.State, "cache") }

// GetBackupDir returns the directory of backups of modified files.
func (dirs Dirs) GetBackupDir() string { return filepath.Join(dirs.State, "backups") }

// GetBinDir returns the directory for a copy of this program at a stable path.
func (dirs Dirs) GetBinDir() string { return filepath.Join(dirs.State, "bin") }

// GetLogPath returns the path of the diagnostics log.
func (dirs Dirs) GetLogPath() string {
	return filepath.Join(dirs.State, "logs", "mcp-diagnostics.jsonl")
}
