// Package completion completes command lines for bash, zsh, fish and PowerShell.
//
// A shell's script pipes the line, up to the cursor, to `PROGRAM __complete`. The
// response's first line is "words" or "files", a tab, and the word being completed.
// Each further line is a candidate, a tab, and its description.
//
// Candidates may come from a server, so only those that need no quoting are written.
package completion

import (
	"embed"
	"fmt"
	"io"
	"strings"
	"unicode"

	"mcp-connect/internal/platform/termtext"
)

// Command is the first argument with which the scripts run the program.
const Command = "__complete"

//go:embed scripts
var scripts embed.FS

// GetScript returns the completion script of program for shell.
func GetScript(shell, program string) (string, error) {
	text, err := scripts.ReadFile("scripts/" + shell)
	// A checkout on Windows may have converted the line endings to CRLF.
	return strings.NewReplacer("PROGRAM", program, "\r", "").Replace(string(text)), err
}

// A Candidate is one possible completion of the current word.
type Candidate struct{ Text, Description string }

// A Result is the candidates for the cursor position, and whether file names are valid there.
type Result struct {
	Candidates    []Candidate
	IncludesFiles bool
}

// AddCandidate appends a candidate to r.
func (r *Result) AddCandidate(text, description string) {
	r.Candidates = append(r.Candidates, Candidate{Text: text, Description: description})
}

// NewResult returns a result whose candidates are names, without descriptions.
func NewResult(names ...string) (result Result) {
	for _, name := range names {
		result.Candidates = append(result.Candidates, Candidate{Text: name})
	}
	return result
}

// WriteResponse writes the candidates of result that match the current word.
func (l Line) WriteResponse(w io.Writer, result Result) {
	const maxDescriptionWidth = 60
	kind := "words"
	if result.IncludesFiles {
		kind = "files"
	}
	fmt.Fprintf(w, "%s\t%s\n", kind, termtext.SanitizeLine(l.CurrentWord))
	for _, candidate := range result.Candidates {
		text := l.flagPrefix + candidate.Text
		if strings.HasPrefix(text, l.CurrentWord) && isShellSafe(text) {
			fmt.Fprintf(w, "%s\t%s\n", text, termtext.TruncateToWidth(candidate.Description, maxDescriptionWidth))
		}
	}
}

// isShellSafe reports whether candidate needs no quoting in any of the shells.
func isShellSafe(candidate string) bool {
	return candidate != "" && candidate[0] != '=' && !strings.ContainsFunc(candidate, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:+=", r)
	})
}
