package batchfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/devtools/harness"
)

func writeFixture(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.jsonl")
	harness.AssertNoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func openFixture(t *testing.T, text string) *Input {
	t.Helper()
	in, err := OpenInput(writeFixture(t, text))
	harness.AssertNoError(t, err)
	t.Cleanup(in.Close)
	return in
}

func TestInputEncodingsAndLineEndings(t *testing.T) {
	t.Parallel()
	const clean = `{"id":"é","tool":"a","arguments":{"n":12345678901234567890}}` + "\n" + `{"tool":"b"}` + "\n"
	const expected = `"é" a {"n":12345678901234567890}; b {};`
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		return text
	}
	for name, text := range map[string]string{
		"clean":       clean,
		"BOM":         "\uFEFF" + clean,
		"joined BOMs": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\n\uFEFF"),
		"CRLF":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"no last end": strings.TrimSpace(clean),
		"blank lines": "\n \t\n" + strings.ReplaceAll(clean, "\n", "\n\n"),
		"comments":    "// mine\n" + strings.ReplaceAll(clean, "}\n", ",} // one\n"),
		"null":        strings.Replace(clean, `"b"`, `"b", "arguments": null`, 1),
		"UTF-16LE":    utf16(unicode.LittleEndian),
		"UTF-16BE":    utf16(unicode.BigEndian),
	} {
		var actual strings.Builder
		for call, err := range openFixture(t, text).ReadCalls() {
			harness.AssertNoError(t, err)
			fmt.Fprintf(&actual, "%s %s %s;", string(call.ID), call.Tool, call.Arguments)
		}
		if actual.String() != expected {
			t.Errorf("%s: actual %s", name, &actual)
		}
	}
}

func TestInvalidLineErrorHasLineNumberAndNoValues(t *testing.T) {
	t.Parallel()
	for line, expected := range map[string]string{
		`{"tool":"a","arguments":{"k":"secret"`:     "column",
		`{"tool":"a"}{"tool":"secret"}`:             "column 13",
		`{"tool":"a"}` + "\r" + `{"tool":"secret"}`: "a lone CR",
		`["secret"]`:                                        "expected a JSON object",
		`{"tool":"a","t\u006fol":"secret"}`:                 "given twice",
		`{"tool":"a","arguments":{"k":1,"k":"secret"}}`:     "given twice",
		`{"tool":"a","args":{"k":"secret"}}`:                `the key "args"`,
		`{"tool":"a","arguments":"secret"}`:                 "must be an object",
		`{"tool":["secret"]}`:                               "must name a tool",
		`{"id":["secret"],"tool":"a"}`:                      "a string or a number",
		`{"tool":"a","arguments":{"k":"secret` + "\xe9\"}}": "invalid text",
	} {
		_, err := OpenInput(writeFixture(t, `{"tool":"a"}`+"\n\n"+line))
		if apperror.GetCode(err) != apperror.ConfigInvalid {
			t.Errorf("%s: actual %v", line, err)
			continue
		}
		if _, actual, _ := strings.Cut(err.Error(), "line 3: "); !strings.Contains(actual, expected) ||
			strings.Contains(actual, "secret") {
			t.Errorf("%s: actual %q, expected line 3 and %q", line, err, expected)
		}
	}
}

func TestCheckIDsReportsBothLinesOfDuplicate(t *testing.T) {
	t.Parallel()
	var distinct strings.Builder
	for id := range 100 {
		fmt.Fprintf(&distinct, `{"id":%d,"tool":"a"}`+"\n"+`{"tool":"a"}`+"\n", id)
	}
	harness.AssertNoError(t, openFixture(t, distinct.String()).CheckIDs(t.Context()))
	const expected = "line 201: line 15 has the same id"
	err := openFixture(t, distinct.String()+`{"id":"\u0037","tool":"a"}`).CheckIDs(t.Context())
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("error = %v, expected %q", err, expected)
	}
}

func FuzzParseCall(f *testing.F) {
	f.Add([]byte(`{"id":1,"tool":"a","arguments":{"k":[1,],}} // one`))
	f.Add([]byte(`{"tool":"a","Tool":"b"}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		call, err := parseCall(7, line)
		if err != nil {
			if apperror.GetCode(err) != apperror.ConfigInvalid {
				t.Fatalf("unexplained: %v", err)
			}
			return
		}
		text := NewInterruptedResult(call).encodeLine()
		if lineNumber, status, ok := decodeResultLine(text); !ok || lineNumber != 7 || status != Unknown ||
			strings.Count(string(text), "\n") != 1 {
			t.Fatalf("its result is %q", text)
		}
	})
}
