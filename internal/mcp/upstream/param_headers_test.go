package upstream

import (
	"encoding/base64"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"

	"mcp-connect/internal/mcp/wire"
)

// buildParamHeaders indexes a tool with the given properties, and returns the Mcp-Param-* headers
// of a call to it, or nil if the tool was hidden.
func buildParamHeaders(properties, arguments string) http.Header {
	var m paramHeaderIndex
	page, _ := m.indexPage(wire.NewObject("tools",
		wire.Raw(`[{"name":"t","inputSchema":{"type":"object","properties":`+properties+`}}]`)))
	if string(page.Get("tools")) == "[]" {
		return nil
	}
	header := http.Header{}
	m.setHeaders(header, &wire.Message{Method: wire.CallTool, Params: wire.NewObject("name", wire.EncodeString("t")).
		With("arguments", wire.Raw(arguments))})
	header.Del("Mcp-Method")
	header.Del("Mcp-Name")
	return header
}

var annotationCases = map[string]bool{
	`{"a":{"type":"string","x-mcp-header":"A"}}`:                                          true,
	`{"a":{"type":["integer","null"],"x-mcp-header":"A"}}`:                                true,
	`{"a":{"properties":{"b":{"type":"boolean","x-mcp-header":"A"}}}}`:                    true,
	`{"x-mcp-header":{"type":"string"}}`:                                                  true,
	`{"a":{"default":{"x-mcp-header":""},"examples":[{"x-mcp-header":1}]}}`:               true,
	`{"a":{"type":"string","x-mcp-header":""}}`:                                           false,
	`{"a":{"type":"string","x-mcp-header":"A B"}}`:                                        false,
	`{"a":{"type":"string","x-mcp-header":"A\r\nB"}}`:                                     false,
	`{"a":{"type":"string","x-mcp-header":"é"}}`:                                          false,
	`{"a":{"type":"string","x-mcp-header":1}}`:                                            false,
	`{"a":{"type":"number","x-mcp-header":"A"}}`:                                          false,
	`{"a":{"type":"object","x-mcp-header":"A"}}`:                                          false,
	`{"a":{"x-mcp-header":"A"}}`:                                                          false,
	`{"a":{"items":{"type":"string","x-mcp-header":"A"}}}`:                                false,
	`{"a":{"oneOf":[{"properties":{"b":{"type":"string","x-mcp-header":"A"}}}]}}`:         false,
	`{"a":{"$defs":{"b":{"type":"string","x-mcp-header":"A"}}}}`:                          false,
	`{"a":{"type":"string","x-mcp-header":"A"},"b":{"type":"string","x-mcp-header":"a"}}`: false,
	`{"a":{"type":"number","x-mcp-header":"A"},"b":{"type":"number","maximum":1e400}}`:    false,
}

func TestToolsWithInvalidAnnotationsAreHidden(t *testing.T) {
	for properties, isValid := range annotationCases {
		if isVisible := buildParamHeaders(properties, `{}`) != nil; isVisible != isValid {
			t.Errorf("isVisible = %t for %s", isVisible, properties)
		}
	}
}

func TestArgumentsAreCopiedToHeaders(t *testing.T) {
	const properties = `{"a":{"properties":{"b":{"type":"string","x-mcp-header":"B"}}}}`
	for value, expected := range map[string][]string{
		`"us-west1"`:           {"us-west1"},
		`""`:                   {""},
		`"Hello, 世界"`:          {"=?base64?SGVsbG8sIOS4lueVjA==?="},
		`" padded "`:           {"=?base64?IHBhZGRlZCA=?="},
		`"line1\nline2"`:       {"=?base64?bGluZTEKbGluZTI=?="},
		`"=?base64?literal?="`: {"=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?="},
		`-7`:                   {"-7"},
		`4.2e1`:                {"42"},
		`false`:                {"false"},
		`null`:                 nil,
		`{}`:                   nil,
	} {
		actual := buildParamHeaders(properties, `{"b":"decoy","a":{"b":`+value+`}}`)["Mcp-Param-B"]
		if !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s: actual %q, expected %q", value, actual, expected)
		}
	}
	if actual := buildParamHeaders(properties, `{"a":1}`); len(actual) > 0 {
		t.Errorf("an absent argument: actual %q", actual)
	}
}

// FuzzParamHeaders checks that, for any schema, each header is valid and decodes to the argument.
func FuzzParamHeaders(f *testing.F) {
	for properties := range annotationCases {
		f.Add(properties, " é\r\n")
	}
	f.Fuzz(func(t *testing.T, properties, text string) {
		argument := wire.EncodeString(text)
		for name, values := range buildParamHeaders(properties, `{"a":`+string(argument)+`}`) {
			value := values[0]
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) ||
				value != strings.TrimSpace(value) {
				t.Fatalf("cannot send %q: %q", name, value)
			}
			if encoded, ok := strings.CutPrefix(value, "=?base64?"); ok && strings.HasSuffix(value, "?=") {
				decoded, _ := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, "?="))
				value = string(decoded)
			}
			if value != wire.DecodeString(argument) {
				t.Fatalf("%s decodes to %q", name, value)
			}
		}
	})
}
