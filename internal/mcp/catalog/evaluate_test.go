package catalog

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/wire"
)

const (
	draft4Header = `{"$schema":"http://json-schema.org/draft-04/schema#",`
	draft7Header = `{"$schema":"http://json-schema.org/draft-07/schema#",`
)

func TestValidateRefusesOnlyWhatEveryValidatorRejects(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ schema, valid, invalid string }{
		{`{"not":{"pattern":"\\s"}}`, `"abc"`, `"a c"`},
		{`{"type":"string","not":{"pattern":"^(?=a)"}}`, `"b"`, `1`},
		{`{"oneOf":[{"pattern":"^\\d+$"},{"pattern":"^[^@\\s]+@[^@\\s]+$"}]}`, `"42"`, `"a"`},
		{`{"type":"string","oneOf":[{"format":"email"},{"format":"uuid"}]}`, `"a@b.c"`, `1`},
		{`{"if":{"multipleOf":2},"then":{"maximum":0}}`, `3`, `4`},
		{`{"contains":{"pattern":"^(?=a)"},"maxContains":1}`, `["a","b"]`, `[]`},
		{`{"patternProperties":{"^(?=a)":{}},"unevaluatedProperties":false,"maxProperties":1}`, `{"a":1}`,
			`{"a":1,"b":1}`},
		{`{"allOf":[{"properties":{"a":{}}}],"unevaluatedProperties":false}`, `{"a":1}`, `{"b":1}`},
		{`{"prefixItems":[{}],"unevaluatedItems":false}`, `[1]`, `[1,2]`},
		{`{"multipleOf":0.01}`, `0.07`, `0.075`},
		{`{"pattern":"^\\w+$"}`, `"é"`, `"-"`},
		{`{"pattern":"^[[:alpha:]]$","minLength":2}`, `"a]"`, `"a"`},
		{`{"minLength":2}`, `"😀"`, `"a"`},
		{`{"type":"string","nullable":true,"enum":["a"]}`, `null`, `"b"`},
		{`{"required":["a","b"],"properties":{"a":{"default":1}}}`, `{"b":1}`, `{"a":1}`},
		{`{"allOf":[{"required":["a"]}],"properties":{"a":{"$ref":"#/d"}},"d":{"default":1,"minimum":1}}`, `{}`,
			`{"a":0}`},
		{`{"exclusiveMinimum":9007199254740992}`, `9007199254740993`, `9007199254740992`},
		{`{"type":"integer","minimum":0}`, `1e400`, `-1e400`},
		{`{"uniqueItems":true}`, `[9007199254740992,9007199254740993]`, `[1,1.0]`},
		{`{"not":{"const":9007199254740992}}`, `9007199254740993`, `9007199254740992`},
		{`{"type":"string","not":{"$ref":"other.json"}}`, `"a"`, `1`},
		{`{"type":"array","items":{"$id":"a.json","$ref":"#/d","d":{}},"d":false}`, `[1]`, `1`},
		{`{"properties":{"pattern":{"const":{"multipleOf":2}}}}`, `{"pattern":{"multipleOf":2}}`, `{"pattern":{}}`},
		{`{"$ref":"#/d","maximum":1,"d":{"type":"integer"}}`, `2`, `"a"`},
		{`{"items":[{"type":"string"}]}`, `["a",1]`, `[1]`},
		{draft4Header + `"minimum":1,"exclusiveMinimum":true,"const":5}`, `2`, `1`},
		{draft7Header + `"items":[{}],"additionalItems":false}`, `[1]`, `[1,2]`},
		{draft7Header + `"$ref":"#/d","maximum":1,"d":{"type":"integer"}}`, `2`, `"a"`},
		{draft7Header + `"dependencies":{"a":["b"]}}`, `{"b":1}`, `{"a":1}`},
		{draft7Header + `"prefixItems":[{}],"items":false}`, `[1]`, `[1,2]`},
	} {
		schema := NewSchema(wire.Raw(test.schema))
		if _, err := schema.Validate(t.Context(), wire.Raw(test.valid)); err != nil {
			t.Errorf("%s refused %s: %v", test.schema, test.valid, err)
		}
		if _, err := schema.Validate(t.Context(), wire.Raw(test.invalid)); err == nil {
			t.Errorf("%s accepted %s", test.schema, test.invalid)
		}
	}
}

func TestValidateCompletesARecursiveUnion(t *testing.T) {
	t.Parallel()
	var branches []string
	for kind := range 8 {
		branches = append(branches, fmt.Sprintf(`{"properties":{"child":{"$ref":"#"},"kind":{"const":%d}}}`, kind))
	}
	schema := NewSchema(wire.Raw(`{"oneOf":[` + strings.Join(branches, ",") + `]}`))
	for leaf, isValid := range map[string]bool{`{"kind":7}`: true, `{"kind":8}`: false} {
		arguments := strings.Repeat(`{"child":`, 100) + leaf + strings.Repeat(`,"kind":7}`, 100)
		isComplete, err := schema.Validate(t.Context(), wire.Raw(arguments))
		if !isComplete || (err == nil) != isValid {
			t.Errorf("leaf %s: actual isComplete=%t, err=%v", leaf, isComplete, err)
		}
	}
}

func TestValidateAcceptsArgumentsBeyondItsBudget(t *testing.T) {
	t.Parallel()
	repeatItems := func(item string, count int) string { return strings.Repeat(item+",", count) }
	for name, test := range map[string]struct{ schema, arguments string }{
		"steps": {
			`{"items":{"type":"integer","allOf":[` + repeatItems("{}", 2000) + `{}]}}`,
			`[` + repeatItems("1", 2000) + `"a"]`,
		},
		"nodes":   {`{"type":"object"}`, `[` + repeatItems("1", maxNodeCount) + `1]`},
		"depth":   {`{"type":"array","items":{"$ref":"#"}}`, strings.Repeat("[", 900) + "1" + strings.Repeat("]", 900)},
		"pattern": {`{"pattern":"[ab]{1000}c"}`, `"` + strings.Repeat("a", 1<<20) + `"`},
	} {
		isComplete, err := NewSchema(wire.Raw(test.schema)).Validate(t.Context(), wire.Raw(test.arguments))
		if isComplete || err != nil {
			t.Errorf("%s: actual isComplete=%t, err=%v", name, isComplete, err)
		}
	}
}

func TestValidateStopsWhenContextEnds(t *testing.T) {
	t.Parallel()
	schema := NewSchema(wire.Raw(`{"required":["a"]}`))
	expired, cancelExpired := context.WithTimeout(t.Context(), 0)
	defer cancelExpired()
	if isComplete, err := schema.Validate(expired, wire.Raw(`{}`)); isComplete || err != nil {
		t.Errorf("after the deadline: actual isComplete=%t, err=%v", isComplete, err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := schema.Validate(cancelled, wire.Raw(`{}`)); apperror.GetCode(err) != apperror.Cancelled {
		t.Errorf("after cancellation: actual %v", err)
	}
}
