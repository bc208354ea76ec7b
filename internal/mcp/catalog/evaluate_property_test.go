package catalog

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"mcp-connect/internal/mcp/wire"
)

// A generator writes random schemas and instances from a small alphabet, so that they interact.
type generator struct{ *rand.Rand }

func (g generator) pickText(choices ...string) string { return choices[g.IntN(len(choices))] }

// expandTemplate replaces each % in template with a result of generate.
func expandTemplate(template string, generate func() string) string {
	parts := strings.Split(template, "%")
	for index := range len(parts) - 1 {
		parts[index] += generate()
	}
	return strings.Join(parts, "")
}

func (g generator) generateSchema(depth int) string {
	if depth == 0 {
		return g.pickText(`true`, `false`, `{"type":"integer"}`, `{"type":["string","null"]}`, `{"pattern":"^a"}`,
			`{"pattern":"^a"}`, `{"multipleOf":2}`, `{"minimum":2}`, `{"exclusiveMaximum":2}`, `{"enum":[1,"a",[]]}`,
			`{"maxLength":1}`, `{"required":["a"]}`, `{"uniqueItems":true}`, `{"minItems":2}`, `{"const":{"a":1}}`)
	}
	template := g.pickText(`{"not":%}`, `{"oneOf":[%,%]}`, `{"anyOf":[%,%]}`, `{"allOf":[%,%]}`,
		`{"if":%,"then":%,"else":%}`, `{"contains":%,"maxContains":1}`, `{"prefixItems":[%],"items":%}`,
		`{"properties":{"a":%}}`, `{"patternProperties":{"^a":%},"additionalProperties":%}`, `{"propertyNames":%}`,
		`{"dependentSchemas":{"a":%}}`, `{"unevaluatedProperties":%,"anyOf":[%,%]}`, `{"unevaluatedItems":%,"if":%}`)
	return expandTemplate(template, func() string { return g.generateSchema(g.IntN(depth)) })
}

func (g generator) generateInstance(depth int) string {
	if depth == 0 {
		return g.pickText(`null`, `true`, `1`, `2`, `2.5`, `"a"`, `"b"`, `"ab"`, `[]`, `{}`)
	}
	template := g.pickText(`%`, `[%]`, `[%,%]`, `{"a":%}`, `{"b":%}`, `{"a":%,"b":%}`)
	return expandTemplate(template, func() string { return g.generateInstance(g.IntN(depth)) })
}

// The verdicts equal those of an independent validator. When a pattern is replaced with an
// equivalent one that cannot be evaluated, no valid instance is refused.
func TestValidateAgreesWithAReferenceValidator(t *testing.T) {
	t.Parallel()
	g := generator{rand.New(rand.NewPCG(1, 2))}
	for range 400 {
		text := g.generateSchema(4)
		var reference jsonschema.Schema
		if err := json.Unmarshal([]byte(text), &reference); err != nil {
			t.Fatal(err)
		}
		resolved, err := reference.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		exact, opaque := NewSchema(wire.Raw(text)), NewSchema(wire.Raw(strings.ReplaceAll(text, "^a", "^(?=a)")))
		for range 10 {
			instance := wire.Raw(g.generateInstance(2))
			var value any
			if err := json.Unmarshal(instance, &value); err != nil {
				t.Fatal(err)
			}
			isValid := resolved.Validate(value) == nil
			if _, err := exact.Validate(t.Context(), instance); (err == nil) != isValid {
				t.Fatalf("%s on %s: actual %v, expected isValid=%t", text, instance, err, isValid)
			}
			if _, err := opaque.Validate(t.Context(), instance); err != nil && isValid {
				t.Fatalf("%s with lookaheads refused %s: %v", text, instance, err)
			}
		}
	}
}
