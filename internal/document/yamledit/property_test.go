package yamledit_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcp-connect/internal/devtools/edittest"
	"mcp-connect/internal/document/yamledit"
)

func TestMain(merge *testing.M) {
	_ = flag.Set("rapid.seed", "1") // command-line flags are parsed later and override this
	_ = flag.Set("rapid.checks", "1000")
	merge.Run()
}

var keys = rapid.SampledFrom([]string{"a", "b", "é"})

// A generator draws documents of block and flow maps, with comments between tokens.
type generator struct{ t *rapid.T }

func (g generator) drawChoice(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(g.t, "text")
}

func (g generator) drawKeys() []string {
	return rapid.SliceOfNDistinct(keys, 0, 3, rapid.ID).Draw(g.t, "keys")
}

func (g generator) drawFlowMap(indent string, depth int) string {
	drawTrivia := func() string { return g.drawChoice("", " ", "\n "+indent, " # ,}\n "+indent) }
	var members []string
	for _, key := range g.drawKeys() {
		value := g.drawChoice("1.50", `"#,\"}"`, "'it''s'", "[x: 1, [], ]", "two words", "null", "&x !!str 1")
		if depth > 0 && rapid.Bool().Draw(g.t, "nest") {
			value = g.drawFlowMap(indent, depth-1)
		}
		members = append(members, drawTrivia()+key+": "+value+drawTrivia())
	}
	body := strings.Join(members, ",")
	if body != "" {
		body += g.drawChoice("", ",")
	}
	return "{" + body + drawTrivia() + "}"
}

func (g generator) drawBlockMap(indent string, depth int) string {
	var b strings.Builder
	for _, key := range g.drawKeys() {
		b.WriteString(g.drawChoice("", "\n", "# c\n", indent+"# c\n") + indent +
			g.drawChoice(key, `"`+key+`"`, key+" ") + ":")
		end, inner := g.drawChoice("\n", " # c\n"), indent+g.drawChoice(" ", "  ", "    ")
		switch form := g.drawChoice("block", "flow", "scalar"); {
		case form == "block" && depth > 0:
			b.WriteString(g.drawChoice("", " &m") + end + g.drawBlockMap(inner, depth-1))
		case form == "flow":
			b.WriteString(g.drawChoice(" ", "\n"+inner) + g.drawFlowMap(indent, depth) + end)
		default:
			b.WriteString(g.drawChoice(end, " 1.50"+end, " two\n"+inner+"lines"+end, " 'x\n"+inner+"# y'"+end,
				end+indent+"- 1\n"+indent+"-\n",
				g.drawChoice(" |", " >-", " |+")+end+inner+"a: 1\n\n"+inner+"# text\n"+g.drawChoice("", "\n")))
		}
	}
	return b.String()
}

func TestOnlyTheMemberChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := generator{t}
		text := g.drawChoice("", "\ufeff") +
			fmt.Sprintf(g.drawChoice("%s", "%s# end\n", "---\n%s", "---\n%s...\n"),
				g.drawBlockMap(g.drawChoice("", "  "), 2))
		src := []byte(strings.ReplaceAll(strings.TrimSuffix(text, g.drawChoice("", "\n")),
			"\n", g.drawChoice("\n", "\r\n")))
		path := rapid.SliceOfN(keys, 1, 3).Draw(t, "path")
		if _, err := yamledit.GetValue(src, path...); err != nil {
			return // an ancestor on path is not a map
		}
		values := []json.RawMessage{edittest.SampleEntry, []byte("{}"), []byte("[1]"), []byte(`"x"`)}
		value := rapid.SampledFrom(values).Draw(t, "value")
		switch err := editor.CheckEdits(t, src, value, path...); {
		case err == nil:
			editor.CheckUndo(t, src, value, path...)
		case !strings.Contains(text, "|+"): // a |+ scalar includes the blank lines after a deleted member
			t.Fatalf("%q: %v", src, err)
		}
	})
}

func FuzzSetDelete(f *testing.F) {
	for _, src := range []string{
		"", "a:\n  b: |+\n   x\n\n  c: &x 'y'\nd: *x", "---\r\n{a: {b, c: [d: !!str e],}}",
		"<<: {c: 1}\n? a\n:\n  b:\n  - 1",
	} {
		f.Add([]byte(src), "a", "b")
	}
	f.Fuzz(func(t *testing.T, src []byte, outer, inner string) {
		// a SyntaxError is acceptable
		_ = editor.CheckEdits(t, src, edittest.SampleEntry,
			strings.ToValidUTF8(outer, "?"), strings.ToValidUTF8(inner, "?"))
	})
}
