package wire

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

var parseCases = []struct{ in, out string }{
	{`{"jsonrpc":"2.0","id":9007199254740993,"result":{"z":1.0,"\u0061":"\ud800<","z":-0}}`, "same"},
	{`{"jsonrpc":"2.0","id":"a","method":"m","params":[1, 2],"extra":{}}`, "same"},
	{`{"jsonrpc":"2.0","id":null,"error":{"code":1}}`, "same"},
	{`{"jsonrpc":"2.0","id":1,"result":null}`, "same"},
	{`{"params":{},"method":"m"}`, `{"jsonrpc":"2.0","method":"m","params":{}}`},
	{
		"{\r\n \"id\": 1,\n \"result\": {\"a\": [\n1.50, \"\\/\xff\"], \"a\": 2}\n}\n",
		"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"a\":[1.50,\"\\/\uFFFD\"],\"a\":2}}",
	},
	{
		"{\"method\":\"m\",\"params\":{\"\xe9\":\"\xe9\xe8 \\ud800\"}}",
		"{\"jsonrpc\":\"2.0\",\"method\":\"m\",\"params\":{\"\uFFFD\":\"\uFFFD\uFFFD \\ud800\"}}",
	},
	{`{"method":"a","method":"b"}`, `{"jsonrpc":"2.0","method":"b"}`},
	{`{"method":"m","params":{"a":1},"params":null}`, `{"jsonrpc":"2.0","method":"m","params":null}`},
	{`{"method":"m","params":null,"params":{"a":1}}`, `{"jsonrpc":"2.0","method":"m","params":{"a":1}}`},
	{in: ``},
	{in: `ready`},
	{in: `42`},
	{in: `[]`},
	{in: `[1]`},
	{in: `{"level":"info"}`},
	{in: `{"method":"m"`},
	{in: `{"method":"m"]`},
	{in: `{"method":"m"} {}`},
	{in: `{"method":"ping","Method":"tools/call"}`},
}

func TestParse(t *testing.T) {
	for _, test := range parseCases {
		var actual string
		if messages, _, err := ParseMessages([]byte(test.in)); err == nil {
			actual = string(messages[0].EncodeLine())
		}
		if test.out == "same" {
			test.out = test.in
		}
		if actual != test.out {
			t.Errorf("%q: actual %q, expected %q", test.in, actual, test.out)
		}
	}
}

func TestParseBatch(t *testing.T) {
	const batch = `[{"id":1,"method":"a"},{"method":"b"},{"id":1,"error":{"code":-1,"message":"no"}}]`
	m, isBatch, err := ParseMessages([]byte(batch))
	if err != nil || !isBatch || len(m) != 3 {
		t.Fatalf("actual %d messages, batch %t, %v", len(m), isBatch, err)
	}
	if !m[0].IsRequest() || m[1].IsRequest() || m[1].IsResponse() || !m[2].IsResponse() || m[2].GetError().Code != -1 {
		t.Errorf("incorrect message type for %s, %s or %s", m[0].EncodeLine(), m[1].EncodeLine(), m[2].EncodeLine())
	}
}

func TestObjectIsImmutable(t *testing.T) {
	const text = `{"b":1,"a":2,"b":3}`
	o, err := ParseObject([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	for expected, actual := range map[string]Object{
		`{"b":1,"a":2,"b":0}`:       o.With("b", Raw("0")),
		`{"b":1,"a":2,"b":3,"c":0}`: o.WithDefault("c", Raw("0")).WithDefault("a", Raw("0")),
		`{"a":2}`:                   o.Without("b"),
		text:                        o,
	} {
		if string(actual.EncodeJSON()) != expected {
			t.Errorf("actual %s, expected %s", actual.EncodeJSON(), expected)
		}
	}
}

// FuzzParse checks that encoding/json decodes a message to the same value before and after a round
// trip.
func FuzzParse(f *testing.F) {
	for _, test := range parseCases {
		f.Add([]byte(test.in))
	}
	f.Add([]byte(`[{"id":1,"method":"a"},{"id":1,"result":{}}]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		input := bytes.Clone(data)
		messages, isBatch, err := ParseMessages(input)
		if !bytes.Equal(input, data) {
			t.Fatalf("the input was modified to %q", input)
		}
		if err != nil {
			return
		}
		data, _ = unicode.UTF8.NewDecoder().Bytes(data)
		if data = bytes.TrimSpace(data); !isBatch {
			data = EncodeArray([]Raw{data})
		}
		for i, before := range decodeObjects(t, data) {
			line := messages[i].EncodeLine()
			after := decodeObjects(t, EncodeArray([]Raw{line}))[0]
			if messages[i].IsResponse() { // its "method" may have been empty or not a string
				delete(before, "method")
			}
			before["jsonrpc"] = "2.0"
			if bytes.ContainsAny(line, "\r\n") || !utf8.Valid(line) || !reflect.DeepEqual(before, after) {
				t.Fatalf("message %d was encoded as %q", i, line)
			}
		}
	})
}

func decodeObjects(t *testing.T, array []byte) (objects []map[string]any) {
	d := json.NewDecoder(bytes.NewReader(array))
	d.UseNumber()
	if err := d.Decode(&objects); err != nil {
		t.Fatalf("%q: %v", array, err)
	}
	return objects
}
