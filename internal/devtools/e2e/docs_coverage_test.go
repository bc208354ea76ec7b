//go:build unix

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/harness"
)

// listDocumentedNames returns the words of each inline code span, and the quoted JSON keys, in markdown.
// Prose is excluded, so that a key such as id or url is not found by accident.
func listDocumentedNames(markdown string) []string {
	names := findCaptures(`"([\w$]+)":`, markdown)
	prose := regexp.MustCompile("(?s)```.*?```").ReplaceAllString(markdown, "")
	for _, span := range findCaptures("`([^`]+)`", prose) {
		names = append(names, findCaptures(`([\w$-]+)`, span)...)
	}
	return names
}

// assertDocumented checks that pages document each name that namePattern captures in sourcePaths.
func assertDocumented(t *testing.T, namePattern string, sourcePaths []string, pages ...string) {
	t.Helper()
	var documentedNames []string
	for _, page := range pages {
		documentedNames = append(documentedNames, listDocumentedNames(readFile(t, repositoryRoot+"docs/"+page))...)
	}
	for _, path := range sourcePaths {
		names := findCaptures(namePattern, readFile(t, repositoryRoot+path))
		if len(names) == 0 {
			t.Errorf("%s has no match for %s", path, namePattern)
		}
		for _, name := range names {
			if !slices.Contains(documentedNames, name) {
				t.Errorf("%s, from %s, is not documented in %v", name, path, pages)
			}
		}
	}
}

func TestDocsCoverEveryErrorCode(t *testing.T) {
	t.Parallel()
	assertDocumented(t, `Code = "(\w+)"`, []string{"internal/apperror/apperror.go"}, "errors.md", "repair.md")
}

func TestDocsCoverEveryConfigKey(t *testing.T) {
	t.Parallel()
	sourcePaths := []string{"internal/config/config.go", "internal/config/access.go", "internal/config/decode.go"}
	assertDocumented(t, `json:"(\w+)`, sourcePaths, "configuration.md", "policy.md")
}

// collectFlags adds the flags in the help of command and of its subcommands to flagsByCommand.
// The key of the global flags is "".
func collectFlags(home *harness.Home, command string, flagsByCommand map[string][]string) {
	help := home.RunCommand(strings.Fields("mcp-connect " + command + " --help")...).AssertSuccess().Stdout
	flagsByCommand[command] = nil
	for section := range strings.SplitSeq(help, "\n\n") {
		heading, _, _ := strings.Cut(section, ":\n")
		flags := findCaptures(`(?m)^  (?:-., )?(--[a-z-]+)`, section)
		subcommand, isSubcommandFlags := strings.CutPrefix(heading, "Flags of ")
		switch {
		case heading == "Global flags":
			flagsByCommand[""] = flags
		case heading == "Flags":
			flagsByCommand[command] = flags
		case isSubcommandFlags:
			flagsByCommand[subcommand] = flags
		case heading == "Commands", command == "":
			for _, name := range findCaptures(`(?m)^  ([a-z]+)(?:, \w+)?  `, section) {
				collectFlags(home, strings.TrimSpace(command+" "+name), flagsByCommand)
			}
		}
	}
}

func TestDocsCoverEveryCommandAndFlag(t *testing.T) {
	t.Parallel()
	flagsByCommand := map[string][]string{}
	collectFlags(harness.New(t), "", flagsByCommand)
	for _, command := range []string{"", "call", "login poll", "journal dump"} {
		if len(flagsByCommand[command]) == 0 {
			t.Fatalf("found no flags of %q in the help; all flags: %v", command, flagsByCommand)
		}
	}

	page := readFile(t, repositoryRoot+"docs/commands.md")
	for command, flags := range flagsByCommand {
		// Match the first column. The flags of a command must not be taken from the row of a subcommand.
		rowPattern := "(?m)^(\\|(?:[^|\n]*,)? `" + command + "[ `].*)$"
		if command == "" {
			rowPattern = "(?m)^(\\| `--.*)$"
		} else if len(flags) > 0 {
			rowPattern = "(?m)^(\\|(?:[^|\n]*,)? `" + command + "(?:`| [^a-z]).*)$"
		}
		rows := findCaptures(rowPattern, page)
		if len(rows) == 0 {
			t.Errorf("docs/commands.md has no row for %q", command)
		}
		documentedNames := listDocumentedNames(strings.Join(rows, "\n"))
		for _, flag := range flags {
			if !slices.Contains(documentedNames, flag) {
				t.Errorf("docs/commands.md does not list %s for %q", flag, command)
			}
		}
	}
}
