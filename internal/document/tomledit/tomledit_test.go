package tomledit_test

import (
	"encoding/json"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/edittest"
	"mcp-connect/internal/document/tomledit"
)

var (
	editor = edittest.Editor{
		GetValue: tomledit.GetValue, SetValue: tomledit.SetValue, DeleteValue: tomledit.DeleteValue,
	}
	entry = json.RawMessage(`{"z":1,"e":{"k":"v"}}`)
)

const (
	asTable  = "[s.n]\nz = 1\ne = { k = \"v\" }"
	asInline = `{ z = 1, e = { k = "v" } }`
)

func TestSampleFilesRoundTrip(t *testing.T) { editor.CheckSamples(t, "mcp_servers") }

func TestSetAddsAndDeleteUndoesIt(t *testing.T) {
	for src, expected := range map[string]string{
		"":                         asTable + "\n",
		"a = 1 # c":                "a = 1 # c\n\n" + asTable,
		"\ufeff[s.a]\r\n":          "\ufeff[s.a]\r\n\r\n" + strings.ReplaceAll(asTable+"\n", "\n", "\r\n"),
		"s.a.b = 1\n":              "s.a.b = 1\n\n" + asTable + "\n",
		"a = '''\n[s.n]\n'''\n":    "a = '''\n[s.n]\n'''\n\n" + asTable + "\n",
		"['s.n']\n":                "['s.n']\n\n" + asTable + "\n",
		"s = {}":                   "s = {n = " + asInline + "}",
		"s = { a = 1 }":            "s = { a = 1, n = " + asInline + " }",
		"s = {\n  a = 1 # c\n}":    "s = {\n  a = 1, # c\n  n = " + asInline + "\n}",
		"s = {\n\ta = 1, # c\n}\n": "s = {\n\ta = 1, # c\n\tn = " + asInline + ",\n}\n",
	} {
		actual, err := tomledit.SetValue([]byte(src), entry, "s", "n")
		if err != nil || string(actual) != expected {
			t.Errorf("Set(%q) = %q, %v; expected %q", src, actual, err, expected)
		}
		if actual, err = tomledit.DeleteValue(actual, "s", "n"); err != nil || string(actual) != src {
			t.Errorf("Delete = %q, %v; expected %q", actual, err, src)
		}
	}
}

func TestSetAndDeleteEditExistingMember(t *testing.T) {
	for _, testCase := range []struct{ src, set, deleted string }{
		{
			src:     "# a\n[ s . \"n\" ]\nx = 1\n\n# b\n[h]\n\n[s.n.env]\nT = 2\n# c\n",
			set:     "# a\n" + asTable + "\n\n# b\n[h]\n\n# c\n",
			deleted: "# a\n\n# b\n[h]\n\n# c\n",
		},
		{"[s]\nn.x = 1\nb = 2\nn.y = 3\n[s.n.e]\n", "[s]\nn = " + asInline + "\nb = 2\n", "[s]\nb = 2\n"},
		{"[s]\n'n'=[\n1] # c\nb = 2", "[s]\n'n'=" + asInline + " # c\nb = 2", "[s]\nb = 2"},
		{"s = { n.x = 1, b = 2, n.y = 3 }", "s = { n = " + asInline + ", b = 2 }", "s = { b = 2 }"},
		{"[[s.n]]\n[[s.n]]\nx = 1\n[h]\n", asTable + "\n[h]\n", "[h]\n"},
	} {
		actual, err := tomledit.SetValue([]byte(testCase.src), entry, "s", "n")
		if err != nil || string(actual) != testCase.set {
			t.Errorf("Set(%q) = %q, %v; expected %q", testCase.src, actual, err, testCase.set)
		}
		actual, err = tomledit.DeleteValue([]byte(testCase.src), "s", "n")
		if err != nil || string(actual) != testCase.deleted {
			t.Errorf("Delete(%q) = %q, %v; expected %q", testCase.src, actual, err, testCase.deleted)
		}
	}
}

func TestGetValueReturnsCompactJSON(t *testing.T) {
	const expected = `{"z":[20.0,16,1000.5,"inf","1979-05-27",true],"t":[{"a":"C:\\x"},{}]}`
	src := []byte("z = [20.0, 0x10, 1_000.5, inf, 1979-05-27, true]\n[[t]]\na = 'C:\\x'\n[[t]]")
	actual, err := tomledit.GetValue(src)
	if err != nil || string(actual) != expected {
		t.Errorf("Get = %s, %v", actual, err)
	}
}

func TestErrorsReportPositionWithoutContent(t *testing.T) {
	editor.CheckSyntaxErrors(t, map[string]string{
		"\ufeff\"é\" = hunter2":              "line 1, column 7: not valid TOML",
		`a = "C:\hunter2"`:                   "line 1, column 8: a string has an unescaped backslash",
		"[hunter2]\r\n[hunter2]":             "line 2, column 2: this key or table is already defined",
		"s = {}\n[s.a]":                      "line 2, column 2: this key",
		"s = 'hunter2'":                      `line 1, column 1: expected a table as the parent of "n"`,
		"a = 1979-13-01":                     "line 1, column 5: not a valid number or date",
		"# caf\xe9":                          "line 1, column 6: the file is not saved as UTF-8",
		strings.Repeat("a.", 5000) + "a = 1": "line 1, column 2001: nested too deeply",
	})
	if actual, err := tomledit.SetValue(nil, []any{nil}, "a"); err == nil || !strings.Contains(err.Error(), "null") {
		t.Errorf("Set(null) = %q, %v", actual, err)
	}
}
