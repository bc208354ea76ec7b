package completion

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"mcp-connect/internal/platform/termtext"
)

// For any line and candidate, the response keeps its format, and contains no shell
// metacharacter and no control character.
func FuzzWriteResponse(f *testing.F) {
	f.Add("p run --scope=", "user", "")
	f.Add("p run -s ", "$(id)", "\x1b[2J\tx\ny")
	f.Add("p 'open", "a b", "`id`")
	f.Add("p run \"a\tb\nc\"", "a\tb\nc", "")
	var grammar struct {
		Run struct {
			Scope string `short:"s" enum:"user,project" default:"user"`
		} `cmd:""`
	}
	root := kong.Must(&grammar).Model.Node
	f.Fuzz(func(t *testing.T, text, word, description string) {
		line := ParseLine(root, text)
		result, _ := line.CompleteFromGrammar()
		result.AddCandidate(word, description)
		var response strings.Builder
		line.WriteResponse(&response, result)
		for i, row := range strings.Split(strings.TrimSuffix(response.String(), "\n"), "\n") {
			fields := strings.Split(row, "\t")
			if len(fields) != 2 || termtext.SanitizeText(row) != row ||
				strings.ContainsAny(fields[0], " $`'\"\\;&|<>(){}[]*?!~#%@,^") ||
				i > 0 && !strings.HasPrefix(fields[0], line.CurrentWord) {
				t.Errorf("row %d is %q", i, row)
			}
		}
	})
}
