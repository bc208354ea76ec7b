package jsonedit_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"mcp-connect/internal/document"
	"mcp-connect/internal/document/jsonedit"
)

var entry = json.RawMessage(`{"args":["<a>"]}`)

func TestSetPreservesStyleAndDeleteRevertsIt(t *testing.T) {
	for name, testCase := range map[string]struct{ src, expected string }{
		"tabs, CRLF and a BOM": {
			"\ufeff{\r\n\t\"s\": {\r\n\t\t\"a\": 1.50\r\n\t}\r\n}",
			"\ufeff{\r\n\t\"s\": {\r\n\t\t\"a\": 1.50,\r\n" +
				"\t\t\"n\": {\r\n\t\t\t\"args\": [\r\n\t\t\t\t\"<a>\"\r\n\t\t\t]\r\n\t\t}\r\n\t}\r\n}",
		},
		"trailing commas and comments": {
			"{\n \"s\": {\n  \"a\": 1, // mine\n  // \"b\": 2,\n },\n} // end",
			"{\n \"s\": {\n  \"a\": 1, // mine\n  // \"b\": 2,\n" +
				"  \"n\": {\n   \"args\": [\n    \"<a>\",\n   ],\n  },\n },\n} // end",
		},
		"comma before a sibling's comment": {
			"{\"s\": {\"a\": 1 // mine\n}}",
			"{\"s\": {\"a\": 1, // mine\n  \"n\": {\"args\":[\"<a>\"]}\n}}",
		},
		"empty object": {
			"{\n    \"s\": {}\n}\n",
			"{\n    \"s\": {\n        \"n\": {\n" +
				"            \"args\": [\n                \"<a>\"\n            ]\n        }\n    }\n}\n",
		},
		"one line": {`{"s":{"a":1}}`, `{"s":{"a":1, "n": {"args":["<a>"]}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			actual, err := jsonedit.SetValue([]byte(testCase.src), entry, "s", "n")
			if err != nil || string(actual) != testCase.expected {
				t.Fatalf("Set = %q, %v\nexpected  %q", actual, err, testCase.expected)
			}
			if actual, err = jsonedit.DeleteValue(actual, "s", "n"); err != nil || string(actual) != testCase.src {
				t.Errorf("Delete = %q, %v", actual, err)
			}
		})
	}
}

func TestSetCreatesAndReplaces(t *testing.T) {
	const newDocument = "{\n  \"s\": {\n    \"n\": 1\n  }\n}\n"
	for src, expected := range map[string]string{
		"":                               newDocument,
		"\ufeff":                         "\ufeff" + newDocument,
		"// later":                       "// later\n" + newDocument,
		"null\n":                         newDocument,
		"{\n  \"s\": null\n}\n":          newDocument,
		`{"s":{"n":/*x*/[2]/*y*/}}`:      `{"s":{"n":/*x*/1/*y*/}}`,
		`{"\u0073":{"n":0},"d":1,"d":2}`: `{"\u0073":{"n":1},"d":1,"d":2}`,
	} {
		if actual, err := jsonedit.SetValue([]byte(src), 1, "s", "n"); err != nil || string(actual) != expected {
			t.Errorf("Set(%q) = %q, %v; expected %q", src, actual, err, expected)
		}
	}
}

func TestDeleteKeepsSiblings(t *testing.T) {
	for src, expected := range map[string]string{
		`{"n": 1, "b": 2}`:         `{"b": 2}`,
		`{"a": 1, "n": 2, "b": 3}`: `{"a": 1, "b": 3}`,
		`{"a": 1}`:                 `{"a": 1}`,
		"":                         "",
		"{\n  \"a\": 1, // a\n  \"n\": 2,\n  // b\n  \"b\": 3\n}": "{\n  \"a\": 1, // a\n  // b\n  \"b\": 3\n}",
		"{\n  \"a\": 1, // a\n  \"n\": 2}":                        "{\n  \"a\": 1 // a\n  }",
		"{\n  \"n\": 2\n  // later\n}":                            "{\n  // later\n}",
	} {
		if actual, err := jsonedit.DeleteValue([]byte(src), "n"); err != nil || string(actual) != expected {
			t.Errorf("Delete(%q) = %q, %v; expected %q", src, actual, err, expected)
		}
	}
}

func TestGetValueReturnsCompactJSON(t *testing.T) {
	src := []byte(`{"s": {"n": [12345678901234567890, /* c */ 1.0,], "z": null}}`)
	for path, expected := range map[string]string{
		"s n": "[12345678901234567890,1.0]", "s z": "null", "s z y": "", "t n": "",
	} {
		if actual, err := jsonedit.GetValue(src, strings.Fields(path)...); err != nil || string(actual) != expected {
			t.Errorf("Get(%s) = %s, %v; expected %s", path, actual, err, expected)
		}
	}
}

func TestErrorsReportPositionWithoutContent(t *testing.T) {
	for src, expected := range map[string]string{
		"{\n  \"é\": hunter2\n}":         "line 2, column 8: not valid JSON",
		"\ufeff{\"a\": \"C:\\hunter2\"}": "line 1, column 7: a string has a line break or an unescaped backslash",
		"{\"a\": \"hunter2":              "line 1, column 15: unexpected end of file",
		"/* hunter2":                     "line 1, column 1: unexpected end of file",
		"{\"a\": 1\r\n\"b\": 2}":         "line 2, column 1: a comma",
		"{\"s\": {},\n\"s\": {}}":        `line 2, column 1: duplicate key "s"`,
		`{"s": "hunter2"}`:               `line 1, column 7: expected an object as the parent of "n"`,
		"// caf\xe9\n{}":                 "line 1, column 1: not valid JSON in UTF-8",
		strings.Repeat("[", 1<<20):       "line 1, column 1001: nested too deeply",
	} {
		_, getErr := jsonedit.GetValue([]byte(src), "s", "n")
		_, setErr := jsonedit.SetValue([]byte(src), 1, "s", "n")
		_, deleteErr := jsonedit.DeleteValue([]byte(src), "s", "n")
		for _, err := range []error{getErr, setErr, deleteErr} {
			e, ok := errors.AsType[*document.SyntaxError](err)
			if !ok || !strings.HasPrefix(e.Error(), expected) || strings.Contains(e.Error(), "hunter2") {
				t.Errorf("%.40q: actual %v, expected %s", src, err, expected)
			}
		}
	}
}
