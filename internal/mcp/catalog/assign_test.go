package catalog

import (
	"strings"
	"testing"

	"mcp-connect/internal/mcp/wire"
)

func TestBuildArgumentsSetsNestedFields(t *testing.T) {
	t.Parallel()
	schema := NewSchema(wire.Raw(`{
		"properties": {
			"filter": {"anyOf": [{"$ref": "#/$defs/filter"}, {"type": "null"}]},
			"filter.id": {"type": "string"},
			"labels": {"type": "object", "additionalProperties": {"type": "string"}},
			"name": {"type": "string"},
			"limit": {"type": "integer", "nullable": true}
		},
		"$defs": {"filter": {"properties": {
			"id": {"type": "integer"}, "tags": {"type": "array"}, "not": {"$ref": "#/$defs/filter"}
		}}}
	}`))
	for words, expected := range map[string]string{
		"filter.tags=a|filter.not.id=1|filter.tags=b": `{"filter":{"tags":["a","b"],"not":{"id":1}}}`,
		`filter={"id":1}|filter.tags=a`:               `{"filter":{"id":1,"tags":["a"]}}`,
		"limit=null":                                  `{"limit":null}`,
		"filter.id=1":                                 `{"filter.id":"1"}`,
		"labels.example.com=1":                        `{"labels":{"example.com":"1"}}`,
		"filter.not.id=1|filter.not.id=2":             "the field filter.not.id is given twice",
		"filter=null|filter.tags=a":                   "the field filter.tags is given twice",
		"filter.owner=a":                              "there is no field named filter.owner",
		"name.first=a":                                "there is no field named name.first",
	} {
		object, err := buildArguments(schema, strings.Split(words, "|")...)
		actual := string(object)
		if err != nil {
			actual = err.Error()
		}
		if actual != expected {
			t.Errorf("%s: actual %s, expected %s", words, actual, expected)
		}
	}
}

func TestCheckKeysRefusesUndeclaredKeys(t *testing.T) {
	t.Parallel()
	for schema, isAllowed := range map[string]bool{
		`{"properties":{"path":{}}}`: false,
		`{"properties":{}}`:          false,
		`{"properties":{"path":{}},"patternProperties":{"^x-":{}}}`:     false,
		`{"allOf":[{"properties":{"path":{}}}]}`:                        false,
		`{"type":"object"}`:                                             true,
		`{"properties":{"previews":{}},"additionalProperties":true}`:    true,
		`{"properties":{},"unevaluatedProperties":{}}`:                  true,
		`{"properties":{},"patternProperties":{"^pre":{}}}`:             true,
		`{"properties":{},"patternProperties":{"^(?!x)":{}}}`:           true,
		`{"properties":{},"required":["preview"]}`:                      true,
		`{"properties":{},"$ref":"other.json"}`:                         true,
		`{"if":{"properties":{}},"then":{"properties":{"preview":{}}}}`: true,
	} {
		err := NewSchema(wire.Raw(schema)).CheckKeys([]Pair{{Key: "preview", Text: "true"}})
		if (err == nil) != isAllowed {
			t.Errorf("%s: actual %v, expected isAllowed=%t", schema, err, isAllowed)
		}
	}
}
