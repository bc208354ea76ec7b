package command

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcp-connect/internal/config"
)

// directoryFlag sets the bridge's working directory.
const directoryFlag = "--cwd"

// WorkspaceVariable is what editors expand to the open project's directory.
const WorkspaceVariable = "${workspaceFolder}"

// UsesRelativePath reports whether entry is a local server without a "cwd" that has a relative
// path in its arguments or variables: one that starts with . or .., or that exists in directory.
func UsesRelativePath(entry config.Entry, directory string) bool {
	if entry.Command == "" || entry.Cwd != "" {
		return false
	}
	isRelativePath := func(word string) bool {
		first, _, _ := strings.Cut(filepath.ToSlash(word), "/")
		if first == "." || first == ".." {
			return true
		}
		_, err := os.Lstat(filepath.Join(directory, word))
		return err == nil && first != "" && !filepath.IsAbs(word)
	}
	// A path may be part of a value, as in --root=. or sh -c 'server .'.
	isSeparator := func(r rune) bool { return strings.ContainsRune(` =,"'`, r) }
	values := slices.AppendSeq(slices.Clone(entry.Args), maps.Values(entry.Env))
	return slices.ContainsFunc(values, func(value string) bool {
		return isRelativePath(value) || slices.ContainsFunc(strings.FieldsFunc(value, isSeparator), isRelativePath)
	})
}

// WithDirectory returns c with directory as the bridge's working directory, or with none for "".
func (c Command) WithDirectory(directory string) Command {
	c.Args = slices.Clone(c.Args)
	if index := findDirectoryFlag(c.Args); index >= 0 {
		c.Args = slices.Delete(c.Args, index, index+2)
	}
	if directory != "" {
		c.Args = append(c.Args, directoryFlag, directory)
	}
	return c
}

// GetDirectory returns the working directory that a bridge's args set, or "".
func GetDirectory(args []string) string {
	if index := findDirectoryFlag(args); index >= 0 {
		return args[index+1]
	}
	return ""
}

// findDirectoryFlag returns the index of a directoryFlag that has a value, or -1.
func findDirectoryFlag(args []string) int {
	return slices.Index(args[:max(0, len(args)-1)], directoryFlag)
}
