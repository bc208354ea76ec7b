package policy

import (
	"slices"
	"strings"
)

// A role is the type of value that a member's name implies.
type role int

const (
	roleUnknown     role = iota
	rolePath             // a path, regardless of its syntax
	roleCommand          // words, of which any may be a path
	roleCommandWord      // one word of a command
	roleScript           // as command, but may be code in which a.key is a property
	roleScriptWord       // one word of a script
	roleExclusion        // a pattern of paths to skip
)

func getRole(name string) role {
	name = strings.ToLower(name)
	switch {
	case strings.HasPrefix(name, "exclude") || strings.HasPrefix(name, "ignore"):
		if strings.HasSuffix(name, "file") || strings.HasSuffix(name, "path") || strings.HasSuffix(name, "from") {
			return rolePath // the path of a file that lists exclusions
		}
		return roleExclusion
	case hasNounSuffix(name, "jsonpath", "json_path", "jmespath", "fieldpath", "field_path"):
		return roleUnknown // usually a property expression
	case hasNounSuffix(name, "path", "file", "filename", "file_name", "dir", "directory", "folder", "cwd"),
		hasNounSuffix(name, "uri", "url", "destination", "dest"), name == "source", name == "src":
		return rolePath
	case hasNounSuffix(name, "command", "cmd", "arg", "argv", "commandline", "command_line", "command-line"),
		hasNounSuffix(name, "cmdline", "cmd_line"), name == "shell", name == "bash":
		return roleCommand
	case hasNounSuffix(name, "script") && !hasNounSuffix(name, "transcript", "manuscript"):
		return roleScript
	}
	return roleUnknown
}

// mayNameDirectory reports whether a member of this name may hold the directory of other members.
func mayNameDirectory(name string) bool {
	name = strings.ToLower(name)
	stem := strings.TrimRight(strings.TrimSuffix(name, "path"), "_-")
	return name == "path" || hasNounSuffix(stem, "dir", "directory", "folder", "cwd", "root", "workspace") ||
		stem != name && hasNounSuffix(stem, "repo", "repository", "project", "base")
}

// hasNounSuffix reports whether name ends in one of nouns, or in its plural.
func hasNounSuffix(name string, nouns ...string) bool {
	singular := strings.TrimSuffix(name, "s")
	return slices.ContainsFunc(nouns, func(noun string) bool { return strings.HasSuffix(singular, noun) })
}

// getWordRole returns the role of each word in a value of role r, if that value consists of words.
func (r role) getWordRole() (wordRole role, hasWords bool) {
	if r == roleCommand {
		return roleCommandWord, true
	}
	return roleScriptWord, r == roleScript
}
