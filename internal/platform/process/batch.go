package process

import (
	"errors"
	"strings"
)

var errUnquotable = errors.New("an argument of a .cmd or .bat program contains a line break")

// isBatchFile reports whether Windows runs path through cmd.exe.
func isBatchFile(path string) bool {
	path = strings.ToLower(strings.TrimRight(path, ". ")) // Windows ignores trailing dots and spaces
	return strings.HasSuffix(path, ".cmd") || strings.HasSuffix(path, ".bat")
}

// buildBatchCommandLine returns a cmd.exe command line that passes args unchanged to the batch
// file at path, and through the file's %* to a program.
//
// cmd.exe parses the arguments twice and has no backslash escapes. Each argument is therefore
// quoted, with embedded quotes doubled. Only % is special inside quotes. Each % is followed by an
// empty expansion, which prevents the expansion of %NAME%.
func buildBatchCommandLine(path string, args []string) (string, error) {
	words := []string{quoteBatchArgument(path)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", errUnquotable
		}
		// Scripts compare %1 with unquoted literals, so quote only when necessary.
		if arg == "" || strings.ContainsFunc(arg, needsQuotes) {
			arg = quoteBatchArgument(arg)
		}
		words = append(words, arg)
	}
	return `cmd.exe /e:on /v:off /d /s /c "` + strings.Join(words, " ") + `"`, nil
}

func needsQuotes(r rune) bool {
	alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !alphanumeric && !strings.ContainsRune(`-_./:@+\`, r)
}

func quoteBatchArgument(word string) string {
	var out strings.Builder
	out.WriteByte('"')
	backslashCount := 0 // the C runtime halves the backslashes before a quote
	for _, char := range []byte(word) {
		switch char {
		case '"':
			out.WriteString(strings.Repeat(`\`, backslashCount) + `""`)
		case '%':
			out.WriteString("%%cd:~,%")
		default:
			out.WriteByte(char)
		}
		backslashCount++
		if char != '\\' {
			backslashCount = 0
		}
	}
	return out.String() + strings.Repeat(`\`, backslashCount) + `"`
}
