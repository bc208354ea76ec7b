package tomledit_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	"mcp-connect/internal/devtools/edittest"
	"mcp-connect/internal/document/tomledit"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // command-line flags are parsed later and override this
	_ = flag.Set("rapid.checks", "1000")
	m.Run()
}

// A generator draws documents with few distinct keys, so that keys collide often.
type generator struct{ t *rapid.T }

func (g generator) drawChoice(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(g.t, "text")
}

func (g generator) drawKey() string {
	parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", `"a"`, "'b'"}), 1, 3).Draw(g.t, "key")
	return strings.Join(parts, g.drawChoice(".", " . "))
}

func (g generator) drawValue(depth int) string {
	if depth == 0 || rapid.Bool().Draw(g.t, "scalar") {
		return g.drawChoice("1.50", `"#,}"`, "[\n1, # ]\n]", "'''\n[a.b]\n# x\n'''", "1979-05-27 07:32:00Z")
	}
	drawTrivia := func() string { return g.drawChoice("", " ", "\n  ", " # ,}\n") }
	var pairs []string
	for range rapid.IntRange(0, 3).Draw(g.t, "pairs") {
		pairs = append(pairs, drawTrivia()+g.drawKey()+" = "+g.drawValue(depth-1)+drawTrivia())
	}
	return "{" + strings.Join(pairs, ",") + g.drawChoice("", ",") + drawTrivia() + "}"
}

func (g generator) drawDocument() []byte {
	src := g.drawChoice("", "\ufeff")
	for i := range rapid.IntRange(0, 10).Draw(g.t, "lines") {
		line := g.drawChoice("["+g.drawKey()+"]", g.drawKey()+g.drawChoice("=", " = ")+g.drawValue(2),
			"", fmt.Sprintf("# %d", i), "[["+g.drawKey()+"]]")
		longer := src + g.drawChoice("", "\t") + line + g.drawChoice("\n", " # c\n")
		if checkValidity(g.t, []byte(longer)) {
			src = longer
		}
	}
	return []byte(strings.ReplaceAll(strings.TrimSuffix(src, g.drawChoice("", "\n")), "\n", g.drawChoice("\n", "\r\n")))
}

// checkValidity reports whether src is valid TOML, and fails t if go-toml's decoder disagrees.
func checkValidity(t rapid.TB, src []byte) bool {
	var decoded map[string]any
	expected := toml.Unmarshal(bytes.TrimPrefix(src, []byte("\ufeff")), &decoded)
	if _, err := tomledit.GetValue(src); (err == nil) != (expected == nil) {
		t.Fatalf("Get(%q): %v, but toml.Unmarshal: %v", src, err, expected)
	}
	return expected == nil
}

func TestOnlyTheMemberChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		src := generator{t}.drawDocument()
		path := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3).Draw(t, "path")
		if _, err := tomledit.GetValue(src, path...); err != nil {
			return // an ancestor on path is not a table
		}
		values := []json.RawMessage{edittest.SampleEntry, []byte("{}"), []byte("[1]")}
		value := rapid.SampledFrom(values).Draw(t, "value")
		switch err := editor.CheckEdits(t, src, value, path...); {
		case err == nil:
			editor.CheckUndo(t, src, value, path...)
		case value[0] == '{' || len(path) < 3: // otherwise no section may exist that can contain the pair
			t.Fatalf("%q: %v", src, err)
		}
	})
}

func FuzzSetDelete(f *testing.F) {
	for _, src := range []string{
		"", "[a.b]\nc=1\n[d]\n[a.b.e]", "a={b.c=1,\r\n#\r\nd=[2.0],}", "a.c='''\n[a.b]'''\n[[t]]",
	} {
		f.Add([]byte(src), "a", "b")
	}
	f.Fuzz(func(t *testing.T, src []byte, outer, inner string) {
		path := []string{strings.ToValidUTF8(outer, "?"), strings.ToValidUTF8(inner, "?")}
		if len(src) > 1000 || !checkValidity(t, slices.Clip(src)) {
			return // a longer document may exceed document.MaxDepth
		}
		if _, err := tomledit.GetValue(src, path...); err != nil {
			return
		}
		if err := editor.CheckEdits(t, src, edittest.SampleEntry, path...); err != nil {
			t.Fatalf("%q: %v", src, err)
		}
		editor.CheckUndo(t, src, edittest.SampleEntry, path...)
	})
}
