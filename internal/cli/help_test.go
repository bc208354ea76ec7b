package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/kballard/go-shellquote"

	"mcp-connect/internal/app/state"
	"mcp-connect/internal/config"
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	t.Parallel()
	for _, pinned := range []*config.Preset{nil, state.Preset} {
		a := &app{pinnedPreset: pinned}
		parser, err := a.newParser(listCommands())
		if err != nil {
			t.Fatal(err)
		}
		for nodes := []*kong.Node{parser.Model.Node}; len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Children...) {
			checkExamples(t, a, nodes[0])
		}
	}
}

func checkExamples(t *testing.T, a *app, node *kong.Node) {
	hasOwnExample := false
	for _, example := range a.listExamples(node) {
		line := a.getProgramName() + " " + example
		hasOwnExample = hasOwnExample || strings.HasPrefix(line+" ", formatCommandPath(node)+" ")
		command, _, _ := strings.Cut(example, " < ")
		words, err := shellquote.Split(command)
		if err == nil {
			_, err = (&app{pinnedPreset: a.pinnedPreset}).parseArguments(words)
		}
		if err != nil {
			t.Errorf("%s: %v", line, err)
		}
		if a.pinnedPreset != nil && !isHidden(node) && namesServer(words) {
			t.Errorf("%s names a server", line)
		}
		for part := range strings.SplitSeq(wrapExample("  "+line, 80), "\n") {
			if len(part) > 80 {
				t.Errorf("%s does not fit 80 columns", line)
			}
		}
	}
	if !hasOwnExample {
		t.Errorf("%s has no example", formatCommandPath(node))
	}
}

func namesServer(words []string) bool {
	return slices.Contains(words, "--server") ||
		len(words) > 1 && (slices.Contains([]string{"docs", "memory", "filesystem"}, words[1]) ||
			strings.HasPrefix(words[1], "http"))
}
