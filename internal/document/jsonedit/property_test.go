package jsonedit_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcp-connect/internal/document/jsonedit"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // command-line flags are parsed later and override this
	_ = flag.Set("rapid.checks", "1000")
	m.Run()
}

// A generator draws documents with white space and numbered comments in every gap.
type generator struct {
	t            *rapid.T
	commentCount int
}

func (g *generator) drawChoice(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(g.t, "text")
}

func (g *generator) drawTrivia() string {
	var trivia strings.Builder
	for range rapid.IntRange(0, 2).Draw(g.t, "parts") {
		g.commentCount++
		trivia.WriteString(g.drawChoice(" ", "\n", "\r\n", "\r", "\t", "\n  ",
			fmt.Sprintf(`/*c%d;,"}*/`, g.commentCount), fmt.Sprintf("//c%d;{\n", g.commentCount)))
	}
	return trivia.String()
}

func (g *generator) drawObject(depth int) string {
	var members []string
	for _, key := range rapid.SliceOfNDistinct(keys, 0, 3, rapid.ID).Draw(g.t, "keys") {
		value := g.drawChoice("1.50", "12345678901234567890", `"//,}"`, "[1,]", "null")
		if depth > 0 && rapid.Bool().Draw(g.t, "nest") {
			value = g.drawObject(depth - 1)
		}
		members = append(members, g.drawTrivia()+`"`+key+`"`+g.drawTrivia()+":"+g.drawTrivia()+value+g.drawTrivia())
	}
	body := strings.Join(members, ",")
	if body != "" {
		body += g.drawChoice("", ",")
	}
	return "{" + body + g.drawTrivia() + "}"
}

var keys = rapid.SampledFrom([]string{"a", "b", "c"})

func TestOnlyTheMemberChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := &generator{t: t}
		src := []byte(g.drawChoice("", "\ufeff") + g.drawTrivia() + g.drawObject(2) + g.drawTrivia())
		checkEdits(t, src, rapid.SliceOfN(keys, 1, 3).Draw(t, "path"))
	})
}

func TestDeleteKeepsEveryCommentOutsideTheMember(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := &generator{t: t}
		before := "{" + g.drawTrivia() + g.drawChoice("", `"a":1`+g.drawTrivia()+",") + g.drawTrivia()
		after := g.drawTrivia() + g.drawChoice("", ",", ","+g.drawTrivia()+`"b":2`) + g.drawTrivia() + "}"
		actual, err := jsonedit.DeleteValue([]byte(before+`"n":[0]`+after), "n")
		stripSeparators := strings.NewReplacer(",", "", " ", "", "\t", "", "\r", "", "\n", "").Replace
		if err != nil || stripSeparators(string(actual)) != stripSeparators(before+after) {
			t.Fatalf("Delete = %q, %v", actual, err)
		}
	})
}

func FuzzSetDelete(f *testing.F) {
	for _, src := range []string{
		"", "// c", "{}", "\ufeff{\"a\":{\r\n},}", "{\"a\":{\"b\":1 // c\n,}}", `{"a":null}`,
	} {
		f.Add([]byte(src), "a", "b")
	}
	f.Fuzz(func(t *testing.T, src []byte, outer, inner string) {
		checkEdits(t, src, []string{strings.ToValidUTF8(outer, "?"), strings.ToValidUTF8(inner, "?")})
	})
}

// checkEdits compares SetValue and DeleteValue with the same edits of the decoded value.
func checkEdits(t rapid.TB, src []byte, path []string) {
	original := slices.Clone(src)
	_, getErr := jsonedit.GetValue(src, path...)
	set, setErr := jsonedit.SetValue(src, entry, path...)
	deleted, deleteErr := jsonedit.DeleteValue(src, path...)
	if !bytes.Equal(src, original) || (getErr == nil) != (setErr == nil) || (getErr == nil) != (deleteErr == nil) {
		t.Fatalf("input is now %q; errors %v, %v, %v", src, getErr, setErr, deleteErr)
	}
	if getErr != nil {
		return
	}

	expected := decodeDocument(t, src)
	parent, _ := expected.(map[string]any)
	depth := 0 // index of the first key whose value is not an object
	for ; depth < len(path)-1; depth++ {
		child, ok := parent[path[depth]].(map[string]any)
		if !ok {
			break
		}
		parent = child
	}
	_, existed := parent[path[depth]]
	if depth == len(path)-1 {
		delete(parent, path[depth])
	}
	if actual := decodeDocument(t, deleted); !reflect.DeepEqual(actual, expected) {
		t.Fatalf("Delete(%q) = %q", src, deleted)
	}

	if actual, err := jsonedit.GetValue(set, path...); err != nil || !bytes.Equal(actual, entry) {
		t.Fatalf("Set(%q) = %q, which contains %s, %v", src, set, actual, err)
	}
	if parent == nil {
		return
	}
	undone, err := jsonedit.DeleteValue(set, path[:depth+1]...)
	delete(parent, path[depth])
	if err != nil || !reflect.DeepEqual(decodeDocument(t, undone), expected) || !existed && !bytes.Equal(undone, src) {
		t.Fatalf("Set(%q) = %q, and Delete of that = %q, %v", src, set, undone, err)
	}
}

func decodeDocument(t rapid.TB, src []byte) (value any) {
	standard, err := jsonedit.StandardizeJSON(src)
	if standard != nil {
		dec := json.NewDecoder(bytes.NewReader(standard))
		dec.UseNumber()
		err = dec.Decode(&value)
	}
	if err != nil {
		t.Fatalf("cannot decode %q: %v", src, err)
	}
	return value
}
