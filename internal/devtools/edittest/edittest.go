// Package edittest checks the invariants that jsonedit, tomledit and yamledit share.
package edittest

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcp-connect/internal/document"
)

// SampleEntry has members out of alphabetical order, and text that needs quoting.
var SampleEntry = json.RawMessage(`{"cmd":"C:\\a b\\\"é\".exe","args":["--x","no","1","a: #b\n"],` +
	`"env":{"K.1":"<v>"},"none":{},"n":-1.50,"on":true}`)

// An Editor is the API of one format.
type Editor struct {
	GetValue    func(src []byte, path ...string) (json.RawMessage, error)
	SetValue    func(src []byte, value any, path ...string) ([]byte, error)
	DeleteValue func(src []byte, path ...string) ([]byte, error)
}

// CheckEdits compares SetValue and DeleteValue with the same edits of the decoded document. It
// returns their syntax errors.
func (e Editor) CheckEdits(t rapid.TB, src []byte, value json.RawMessage, path ...string) error {
	original := slices.Clone(src)
	set, setErr := e.SetValue(src, value, path...)
	deleted, deleteErr := e.DeleteValue(src, path...)
	if !bytes.Equal(src, original) {
		t.Fatalf("the input %q became %q", original, src)
	}
	for _, err := range []error{setErr, deleteErr} {
		if _, ok := errors.AsType[*document.SyntaxError](err); err != nil && !ok {
			t.Fatalf("%q: unexpected error %v", src, err)
		}
	}
	if err := errors.Join(setErr, deleteErr); err != nil {
		return err
	}
	for _, out := range [][]byte{set, deleted} {
		if !reflect.DeepEqual(e.decodeOtherMembers(t, out, path), e.decodeOtherMembers(t, src, path)) {
			t.Fatalf("an edit of %q turned %q into %q", path, src, out)
		}
	}
	if actual, _ := e.GetValue(set, path...); !bytes.Equal(actual, value) {
		t.Fatalf("Set(%q, %q) = %q, which contains %s", src, path, set, actual)
	}
	if actual, _ := e.GetValue(deleted, path...); actual != nil {
		t.Fatalf("Delete(%q, %q) = %q", src, path, deleted)
	}
	return nil
}

// CheckUndo checks that deleting the member that SetValue added restores src exactly. It checks
// nothing if SetValue replaces an existing value.
func (e Editor) CheckUndo(t rapid.TB, src []byte, value json.RawMessage, path ...string) {
	for i := range path {
		switch old, _ := e.GetValue(src, path[:i+1]...); {
		case string(old) == "null":
			return
		case old == nil:
			set, _ := e.SetValue(src, value, path...)
			if undone, err := e.DeleteValue(set, path[:i+1]...); err != nil || !bytes.Equal(undone, src) {
				t.Fatalf("Set(%q, %q) = %q, and Delete of that = %q, %v", src, path, set, undone, err)
			}
			return
		}
	}
}

// decodeOtherMembers decodes src without the member at path and the parents left empty.
func (e Editor) decodeOtherMembers(t rapid.TB, src []byte, path []string) (value any) {
	text, err := e.GetValue(src)
	if text != nil {
		dec := json.NewDecoder(bytes.NewReader(text))
		dec.UseNumber()
		err = dec.Decode(&value)
	}
	if err != nil {
		t.Fatalf("cannot decode %q: %v", src, err)
	}
	return removeMember(value, path)
}

func removeMember(value any, path []string) any {
	object, _ := value.(map[string]any)
	if len(path) == 0 || object == nil {
		return nil
	}
	object[path[0]] = removeMember(object[path[0]], path[1:])
	if object[path[0]] == nil {
		delete(object, path[0])
	}
	if len(object) == 0 {
		return nil
	}
	return object
}

// CheckSamples edits each file in testdata, and expects an error only for those named invalid-*.
func (e Editor) CheckSamples(t *testing.T, parent string) {
	names, _ := filepath.Glob("testdata/*.*")
	if len(names) == 0 {
		t.Fatal("no samples")
	}
	for _, name := range names {
		src, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		err = errors.Join(e.CheckEdits(t, src, SampleEntry, parent, "demo"),
			e.CheckEdits(t, src, SampleEntry, parent, "new"))
		if (err != nil) != strings.Contains(name, "invalid-") {
			t.Errorf("%s: error is %v", name, err)
		}
		if root, _ := e.GetValue(src); root != nil {
			e.CheckUndo(t, src, SampleEntry, parent, "new")
		}
	}
}

// CheckSyntaxErrors sets the path s.n in each document of cases. It expects a SyntaxError that has
// the given prefix and does not contain the secret "hunter2".
func (e Editor) CheckSyntaxErrors(t *testing.T, cases map[string]string) {
	for src, expected := range cases {
		_, err := e.SetValue([]byte(src), 1, "s", "n")
		actual, ok := errors.AsType[*document.SyntaxError](err)
		if !ok || !strings.HasPrefix(actual.Error(), expected) || strings.Contains(actual.Error(), "hunter2") {
			t.Errorf("%.60q: actual %v, expected %s", src, err, expected)
		}
	}
}
