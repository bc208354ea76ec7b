package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// This file finds the sensitive paths that no single string contains literally.

const (
	wildcardCharacters = "*?["
	// maxWildcardSegments bounds the directories that one expansion reads.
	maxWildcardSegments = 2
)

// An argumentValue is a string value of a call's arguments.
type argumentValue struct {
	memberName string
	text       string
	role       role
}

// scanInDirectories finds the sensitive paths that values name relative to directories, which are
// other values of the same call.
func (s *Scanner) scanInDirectories(directories, values []argumentValue, found map[string]bool) {
	if len(values) < 2 {
		return
	}
	for _, directoryValue := range directories {
		directory := path.Clean(listInterpretations(directoryValue.text)[0])
		if isSensitivePath(directory, s.index) { // already reported as a value
			continue
		}
		for _, value := range values {
			if value.role == roleScript {
				value.text = removeComments(value.text)
			}
			if wordRole, hasWords := value.role.getWordRole(); hasWords {
				for word := range strings.FieldsSeq(value.text) {
					s.scanInDirectory(directory, argumentValue{text: word, role: wordRole}, found)
				}
			} else if value.memberName != directoryValue.memberName {
				s.scanInDirectory(directory, value, found)
			}
		}
	}
}

func (s *Scanner) scanInDirectory(directory string, value argumentValue, found map[string]bool) {
	if value.role != rolePath && isProse(value.text) {
		return
	}
	name := path.Clean(listInterpretations(value.text)[0])
	if !IsRelativePath(name) {
		return
	}
	joined := path.Join(directory, name)
	if isSensitivePath(joined, s.index) && !s.mayBeFieldName(name, value.role) {
		s.recordPath(joined, found)
		return
	}
	s.scanFileSystem(joined, false, found)
	if value.role == rolePath || value.role == roleCommandWord {
		s.expandWildcards(joined, found)
	}
}

// hasSensitiveWildcard reports whether cleanPath abbreviates a sensitive name, as .e* and /etc/pass* do.
// A wildcard counts after two literal characters, so * and *.json do not.
func (s *Scanner) hasSensitiveWildcard(cleanPath string) bool {
	if !strings.ContainsAny(cleanPath, wildcardCharacters) {
		return false
	}
	matchSegment := func(pattern, name string) bool {
		if strings.IndexAny(pattern, wildcardCharacters) < 2 {
			return pattern == name
		}
		isMatch, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		return isMatch
	}
	segments := strings.Split(foldName(cleanPath), "/")
	for _, candidates := range s.index {
		for _, candidate := range candidates {
			if len(candidate) == 1 && !strings.HasPrefix(candidate[0], ".") {
				continue // app* is more likely a search term than application_default_credentials.json
			}
			for i := range len(segments) - len(candidate) + 1 {
				if slices.EqualFunc(segments[i:i+len(candidate)], candidate, matchSegment) {
					return true
				}
			}
		}
	}
	return false
}

// expandWildcards finds the sensitive files of a local server that a shell would expand pattern to.
func (s *Scanner) expandWildcards(pattern string, found map[string]bool) {
	if len(s.baseDirectories) == 0 || len(pattern) > maxPathLength ||
		!strings.ContainsAny(pattern, wildcardCharacters) {
		return
	}
	// A bare * selects a whole directory, which the check does not inspect.
	if strings.Trim(path.Base(pattern), "*") == "" {
		return
	}
	wildcardSegments := slices.DeleteFunc(strings.Split(pattern, "/"), func(segment string) bool {
		return !strings.ContainsAny(segment, wildcardCharacters)
	})
	if len(wildcardSegments) > maxWildcardSegments {
		return
	}
	for _, absolutePattern := range s.listAbsolutePaths(pattern) {
		absolutePattern = filepath.Clean(absolutePattern)
		matches, _ := filepath.Glob(absolutePattern) // a malformed pattern matches nothing
		for _, match := range matches {
			// A shell matches a leading dot only with a literal dot, unlike filepath.Glob.
			isShellMatch := countDotSegments(match) == countDotSegments(absolutePattern)
			if isShellMatch && isSensitivePath(filepath.ToSlash(match), s.index) {
				found[filepath.ToSlash(resolvePath(match))] = true
			}
		}
	}
}

func countDotSegments(absolutePath string) int {
	return strings.Count(absolutePath, string(filepath.Separator)+".")
}
