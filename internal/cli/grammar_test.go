package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/rogpeppe/go-internal/diff"
)

var updateSnapshot = flag.Bool("update", false, "rewrite the snapshot in testdata")

// kong derives the names of commands and flags from Go field names, so renaming a
// field can change the released command line.
func TestGrammarMatchesSnapshot(t *testing.T) {
	t.Parallel()
	const snapshotPath = "testdata/grammar.txt"
	parser, err := new(app).newParser(listCommands())
	if err != nil {
		t.Fatal(err)
	}
	actual := formatGrammar(parser.Model.Node)
	if *updateSnapshot {
		if err := os.WriteFile(snapshotPath, []byte(actual), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expected, err := os.ReadFile(snapshotPath)
	if err != nil {
		t.Fatal(err)
	}
	if difference := diff.Diff("expected", expected, "actual", []byte(actual)); difference != nil {
		t.Errorf("the grammar differs from %s; if that is intended, run with -update:\n%s", snapshotPath, difference)
	}
}

// formatGrammar returns one line for node and each subcommand, argument and flag below it.
func formatGrammar(node *kong.Node) string {
	var text strings.Builder
	fmt.Fprintln(&text, node.FullPath())
	for _, argument := range node.Positional {
		fmt.Fprintf(&text, "\t%s\n", argument.Summary())
	}
	for _, option := range node.Flags {
		fmt.Fprintf(&text, "\t%s aliases=%v default=%q enum=%q\n", option, option.Aliases, option.Default, option.Enum)
	}
	for _, child := range node.Children {
		text.WriteString(formatGrammar(child))
	}
	return text.String()
}
