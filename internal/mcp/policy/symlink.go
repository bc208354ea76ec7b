package policy

import (
	"path/filepath"
	"strings"

	"mcp-connect/internal/platform/atomicfile"
)

// resolvePath follows the symbolic links in absolutePath. The file need not exist, because a write
// through a dangling link creates its target. If a segment cannot be resolved, for example in an
// unreadable directory, the links before that segment are still followed.
func resolvePath(absolutePath string) string {
	var unresolved string
	for {
		if resolved, err := atomicfile.ResolveSymlinks(absolutePath); err == nil {
			return filepath.Join(resolved, unresolved)
		}
		directory, name := filepath.Split(strings.TrimRight(absolutePath, string(filepath.Separator)))
		if directory == "" || name == "" {
			return filepath.Join(absolutePath, unresolved)
		}
		absolutePath = directory
		unresolved = filepath.Join(name, unresolved)
	}
}

// listAbsolutePaths returns the absolute path that text names in each base directory. The paths are
// not cleaned, because ".." after a symbolic link depends on the link's target.
func (s *Scanner) listAbsolutePaths(text string) []string {
	if rest, isInHome := strings.CutPrefix(text, "~/"); isInHome {
		text = s.homeDirectory + "/" + rest
	}
	text = filepath.FromSlash(text)
	if filepath.IsAbs(text) && len(s.baseDirectories) > 0 {
		return []string{text}
	}
	var absolutePaths []string
	for _, directory := range s.baseDirectories {
		absolutePaths = append(absolutePaths, directory+string(filepath.Separator)+text)
	}
	return absolutePaths
}
