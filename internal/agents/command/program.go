package command

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/platform/atomicfile"
	"mcp-connect/internal/platform/environ"
	"mcp-connect/internal/platform/shell"
)

// A Program is a path to this program that remains valid after an upgrade.
type Program struct {
	Path string
	// SourcePath is the executable to copy to Path, or empty if no copy is needed.
	SourcePath string
}

// LocateProgram returns a persistent path to this program. It prefers the symlink by which the program was
// started, which a package manager preserves, to the versioned target. If every path is ephemeral, it
// returns name in directory, for EnsureCopy to create. It writes nothing.
func LocateProgram(environment environ.Environment, name, directory string) (Program, error) {
	executablePath, err := os.Executable()
	if err != nil {
		return Program{}, apperror.New(
			apperror.RuntimeUnavailable, apperror.StageStart, "cannot find this program's executable: %v", err,
		).
			WithAction("start it by its full path")
	}
	name = addExecutableSuffix(name)
	copyPath := filepath.Join(directory, name)
	for _, candidate := range []string{os.Args[0], name, executablePath} {
		path, err := environment.LookPath(candidate)
		// A .cmd or .ps1 wrapper is another file, and so is never chosen.
		if err == nil && shell.IsCurrentExecutable(environment, path) &&
			(path == copyPath || !isEphemeralPath(path, os.TempDir())) {
			return Program{Path: path}, nil
		}
	}
	return Program{Path: copyPath, SourcePath: executablePath}, nil
}

func addExecutableSuffix(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

// CheckOnPath returns an error if name is not on PATH, which a project-scope entry requires.
func CheckOnPath(environment environ.Environment, name string) error {
	if _, err := environment.LookPath(name); err != nil {
		return apperror.New(
			apperror.RuntimeUnavailable,
			apperror.StageStart,
			"cannot write a project's entry: it starts %s by name, which is not on your PATH",
			name,
		).
			WithAction("put this program on your PATH, or use --scope user")
	}
	return nil
}

// isEphemeralPath reports whether path is in tempDir, a cache or a version-specific directory.
func isEphemeralPath(path, tempDir string) bool {
	if relativePath, err := filepath.Rel(tempDir, path); err == nil && filepath.IsLocal(relativePath) {
		return true
	}
	path = filepath.ToSlash(path)
	patterns := []string{
		"/go-build", "/_npx/", "/node_modules/", "/Cellar/", "/nix/store/", "/fnm_multishells/", "/.nvm/versions/",
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool { return strings.Contains(path, pattern) })
}

// FormatNote describes the chosen path and its limitation, for the user.
func (p Program) FormatNote() string {
	if p.SourcePath != "" {
		return "This program runs from a temporary or version-specific directory, so the entry " +
			"starts a copy, " + p.Path + "."
	}
	return "The entry starts " + p.Path + ", which needs no PATH. Install again if you move it."
}

// EnsureCopy copies SourcePath to Path, unless SourcePath is empty or the contents are equal.
func (p Program) EnsureCopy() error {
	if p.SourcePath == "" {
		return nil
	}
	program, err := os.ReadFile(p.SourcePath)
	if old, _ := os.ReadFile(p.Path); err == nil && !bytes.Equal(old, program) {
		if runtime.GOOS == "windows" { // where a running program can be renamed, but not replaced
			_ = os.Rename(p.Path, p.Path+".old")
		}
		err = atomicfile.WriteFile(p.Path, program, 0o700)
	}
	if err != nil {
		return apperror.New(
			apperror.StateUnavailable,
			apperror.StageStart,
			"cannot copy this program to %s: %v",
			p.Path,
			cmp.Or(errors.Unwrap(err), err),
		).
			WithAction("check the directory's permissions and free space").WithCause(err)
	}
	return nil
}
