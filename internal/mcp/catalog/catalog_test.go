package catalog

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/wire"
)

const orderSchema = `{
	"$schema": "http://json-schema.org/draft-04/schema#", "type": "object", "required": ["id"],
		"additionalProperties": false,
	"properties": {
		"id":     {"type": "string"},
		"count":  {"type": "integer", "minimum": 1},
		"price":  {"anyOf": [{"type": "number", "multipleOf": 0.01}, {"type": "null"}]},
		"rush":   {"type": "boolean"},
		"tags":   {"type": "array", "items": {"type": "string"}},
		"size":   {"enum": ["s", "m"]},
		"email":  {"type": "string", "pattern": "^(?!\\.).+@"},
		"either": {"type": ["string", "integer"]},
		"note":   {},
		"lines":  {"type": "array", "items": {"$ref": "#/definitions/line"}}
	},
	"definitions": {"line": {"type": "object", "required": ["sku"],
		"properties": {"sku": {"type": "string"}, "parts": {"items": {"$ref": "#/definitions/line"}}}}}
}`

func buildArguments(s *Schema, words ...string) (wire.Raw, error) {
	var pairs []Pair
	for _, word := range words {
		key, text, _ := strings.Cut(word, "=")
		pairs = append(pairs, Pair{Key: key, Text: text})
	}
	if err := s.CheckKeys(pairs); err != nil {
		return nil, err
	}
	return s.BuildArguments(pairs)
}

func TestValuesAreConvertedToSchemaTypes(t *testing.T) {
	for words, expected := range map[string]string{
		"id=007":                     `{"id":"007"}`,
		"id=true|rush=true":          `{"id":"true","rush":true}`,
		"count=90071992547409931234": `{"count":90071992547409931234}`,
		"price=17.250":               `{"price":17.250}`,
		"price=null|id=null":         `{"price":null,"id":"null"}`,
		"tags=1|tags=a,b":            `{"tags":["1","a,b"]}`,
		`tags=["a", "b"]`:            `{"tags":["a","b"]}`,
		"tags=[draft]":               `{"tags":["[draft]"]}`,
		"either=007|note=007":        `{"either":"007","note":"007"}`,
		"either=7|note=7":            `{"either":7,"note":7}`,
		"either=1.5|note=1 // one":   `{"either":"1.5","note":"1 // one"}`,
		`lines={"sku": "a"}`:         `{"lines":[{"sku":"a"}]}`,
		`id="quoted"`:                `{"id":"\"quoted\""}`,
	} {
		actual, err := buildArguments(NewSchema(wire.Raw(orderSchema)), strings.Split(words, "|")...)
		if string(actual) != expected {
			t.Errorf("%s: actual %s, %v; expected %s", words, actual, err, expected)
		}
	}
}

func TestMisspellingsAreReported(t *testing.T) {
	s := NewSchema(wire.Raw(orderSchema))
	_, err := buildArguments(s, "cuont=1")
	if err == nil || !strings.Contains(apperror.FromError(err).Action, "count") {
		t.Errorf("a misspelt key: actual %v", err)
	}
	if _, err := buildArguments(s, "id=1", "id=2"); err == nil {
		t.Error("a duplicate key was accepted")
	}
	_, err = NewSchema(wire.Raw(`{"properties":{"dryRun":{}}}`)).Validate(t.Context(),
		wire.Raw(`{"other":1,"dry_run":true}`))
	if err == nil || apperror.FromError(err).Action != "spell it dryRun" {
		t.Errorf("a key in another style: actual %v", err)
	}
	tools := New([]wire.Raw{wire.Raw(`{"name":"read_text_file"}`), wire.Raw(`{"name":"search"}`)})
	for misspelling, expected := range map[string]string{"serach": "did you mean search?",
		"Read_Text": "did you mean read_text_file?", "delete": ""} {
		if _, err := tools.FindByName("tool", misspelling); apperror.FromError(err).Action != expected {
			t.Errorf("%s: actual %q, expected %q", misspelling, apperror.FromError(err).Action, expected)
		}
	}
}

func TestValidateReportsFieldWithoutValue(t *testing.T) {
	for arguments, expected := range map[string]string{
		`{"id":"a","price":0.07,"email":"a@b"}`: "",
		`{}`:                                    `the arguments must have "id"`,
		`{"id":"a","extra":"hunter2"}`:          `the arguments must not have "extra"`,
		`{"id":"a","count":"hunter2"}`:          "the field count must be integer",
		`{"id":"a","count":0}`:                  "the field count must meet minimum: 1",
		`{"id":"a","size":"hunter2"}`:           `the field size must meet enum: ["s", "m"]`,
		`{"id":"a","price":"hunter2"}`: `the field price must meet anyOf: ` +
			`[{"type": "number", "multipleOf": 0.01}, {"type": "null"}]`,
		`{"id":"a","tags":[1]}`:                               "the field tags[0] must be string",
		`{"id":"a","lines":[{}]}`:                             `the field lines[0] must have "sku"`,
		`{"id":"a","lines":[{"sku":"","parts":[{"sku":1}]}]}`: "the field lines[0].parts[0].sku must be string",
	} {
		actual := ""
		if _, err := NewSchema(wire.Raw(orderSchema)).Validate(t.Context(), wire.Raw(arguments)); err != nil {
			actual = err.Error()
		}
		if actual != expected {
			t.Errorf("%s: actual %q, expected %q", arguments, actual, expected)
		}
	}
}

func TestUnsupportedSchemasAreSkipped(t *testing.T) {
	for _, schema := range []string{
		``, `[]`, `{"$ref":"#"}`, `{"$ref":"https://example.com/s.json"}`, `{"type":7}`,
		`{"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"anyOf":[{"$ref":"#/$defs/a"}]}}}`,
	} {
		isComplete, err := NewSchema(wire.Raw(schema)).Validate(t.Context(), wire.Raw(`{"a":1}`))
		if isComplete || err != nil {
			t.Errorf("%s: expected an incomplete validation and no error", schema)
		}
	}
}

func TestFormatSignature(t *testing.T) {
	actual := Tool{Name: "order", Input: NewSchema(wire.Raw(orderSchema))}.FormatSignature()
	expected := `order(id: string, count?: integer, price?: number|null, rush?: boolean, ` +
		`tags?: string[], size?: "s"|"m", email?: string, either?: string|integer, note?: any, lines?: object[])`
	if actual != expected {
		t.Errorf("actual %s", actual)
	}
}

func TestParseArguments(t *testing.T) {
	for text, expected := range map[string]string{
		"\ufeff{\r\n// why\r\n\"n\": 1.50,\r\n}\r\n": `{"n":1.50}`,
		"{\n\"a\": 1,\n\"a\": 2}":                    "line 3",
		"{\"a\": hunter2}":                           "line 1, column 7",
		"[1]":                                        "expected a JSON object",
		"":                                           "expected a JSON object",
	} {
		value, err := ParseArguments([]byte(text))
		actual := string(value)
		if err != nil && !strings.Contains(err.Error(), expected) || err == nil && actual != expected {
			t.Errorf("%q: actual %s, %v; expected %s", text, actual, err, expected)
		}
	}
}

func TestStringFieldPreservesText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-0-9.eE"\[\]{}: truefalsn/]*`)).Draw(t, "text")
		object, err := NewSchema(wire.Raw(orderSchema)).BuildArguments([]Pair{{Key: "id", Text: text}})
		var actual struct{ ID string }
		if err != nil || json.Unmarshal(object, &actual) != nil || actual.ID != text {
			t.Fatalf("actual %s, %v", object, err)
		}
	})
}

func FuzzSchemaAndArguments(f *testing.F) {
	f.Add(orderSchema, `{"id":"a","lines":[{"sku":1}]}`)
	f.Add(`{"properties":{"a":{"$ref":"#"}},"if":{"$ref":"#/properties"},"not":{"required":["b"]}}`, "{a: 1, /* c */}")
	f.Fuzz(func(t *testing.T, schema, text string) {
		tool := Tool{Input: NewSchema(wire.Raw(schema))}
		tool.FormatSignature()
		assigned, assignErr := buildArguments(tool.Input, "id="+text, "lines="+text)
		parsed, parseErr := ParseArguments([]byte(text))
		if assignErr == nil && !json.Valid(assigned) ||
			parseErr == nil && (!json.Valid(parsed) || strings.ContainsAny(string(parsed), "\r\n")) {
			t.Fatalf("not one line of JSON: %q or %q", assigned, parsed)
		}
		_, err := tool.Input.Validate(t.Context(), parsed)
		if err != nil && apperror.GetCode(err) != apperror.ConfigInvalid {
			t.Fatal(err)
		}
	})
}
