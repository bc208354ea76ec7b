package catalog

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"
	"sync"

	"mcp-connect/internal/mcp/wire"
)

// A Schema is the JSON Schema of an object: a tool's input, or a form.
type Schema struct {
	raw       wire.Raw
	getTree   func() (*node, error)
	getFields func() []Field
	patterns  sync.Map // a compiledPattern for each pattern
}

// NewSchema does no work until the schema is used.
func NewSchema(raw wire.Raw) *Schema {
	s := &Schema{raw: raw}
	s.getTree = sync.OnceValues(func() (*node, error) { return parseTree(raw) })
	s.getFields = sync.OnceValue(func() []Field { return s.parseSubschema(raw).collectFields() })
	return s
}

// A Field is a member of the object.
type Field struct {
	Name     string
	Required bool
	schemaView
}

// ListFields returns the members that the schema names, in its order.
func (s *Schema) ListFields() []Field { return s.getFields() }

// ListFields returns the members of f, or of its items, if those are objects.
func (f Field) ListFields() []Field {
	return append(f.collectFields(), f.getItemSchema().collectFields()...)
}

func (s schemaView) collectFields() (fields []Field) {
	var required []string
	seen := map[string]bool{}
	for part := range s.iterateParts("allOf") {
		required = append(required, parseStringArray(part.Get("required"))...)
	}
	for part := range s.iterateParts(combinatorKeywords...) {
		for name, raw := range part.GetObject("properties").All() {
			if !seen[name] {
				seen[name] = true
				fields = append(fields,
					Field{Name: name, Required: slices.Contains(required, name),
						schemaView: s.root.parseSubschema(raw)})
			}
		}
	}
	return fields
}

// findReferenceTarget returns the part that a $ref names, or nil unless it is a pointer within
// the schema.
func (s *Schema) findReferenceTarget(ref string) wire.Raw {
	root, _ := s.getTree()
	if target := root.findReference(ref); target != nil {
		return target.raw
	}
	return nil
}

// A schemaView reads one subschema of a Schema.
type schemaView struct {
	root *Schema
	node wire.Object
}

func (s *Schema) parseSubschema(raw wire.Raw) schemaView {
	node, _ := wire.ParseObject(raw)
	return schemaView{s, node}
}

var combinatorKeywords = []string{"allOf", "anyOf", "oneOf"}

// iterateParts yields the schema and each schema that it includes by $ref and by keywords.
func (s schemaView) iterateParts(keywords ...string) iter.Seq[wire.Object] {
	return func(yield func(wire.Object) bool) {
		var followed []string
		for queue := []wire.Object{s.node}; len(queue) > 0 && yield(queue[0]); queue = queue[1:] {
			if ref := queue[0].GetString("$ref"); ref != "" && !slices.Contains(followed, ref) {
				followed = append(followed, ref)
				queue = append(queue, s.root.parseSubschema(s.root.findReferenceTarget(ref)).node)
			}
			for _, keyword := range keywords {
				for _, raw := range listSubschemas(queue[0], keyword) {
					queue = append(queue, s.root.parseSubschema(raw).node)
				}
			}
		}
	}
}

func listSubschemas(schema wire.Object, keyword string) (subschemas []wire.Raw) {
	switch value := schema.Get(keyword); {
	case value == nil:
	case slices.Contains(combinatorKeywords, keyword):
		subschemas, _ = wire.ParseArray(value)
	case keyword == "dependentSchemas" || keyword == "dependencies":
		for _, subschema := range schema.GetObject(keyword).All() {
			subschemas = append(subschemas, subschema)
		}
	default:
		subschemas = append(subschemas, value)
	}
	return subschemas
}

// GetKeyword returns the first value that the schema gives for name, or nil.
func (s schemaView) GetKeyword(name string) wire.Raw {
	for part := range s.iterateParts(combinatorKeywords...) {
		if value := part.Get(name); value != nil {
			return value
		}
	}
	return nil
}

// listChoices returns the values that the schema lists as the only ones allowed.
func (s schemaView) listChoices() (choices []wire.Raw) {
	for part := range s.iterateParts(combinatorKeywords...) {
		listed, _ := wire.ParseArray(part.Get("enum"))
		if constant := part.Get("const"); constant != nil {
			listed = append(listed, constant)
		}
		if len(listed) == 0 && part.GetString("type") != "null" && part.Get("type") != nil &&
			part.Get("oneOf") == nil && part.Get("anyOf") == nil {
			return nil // any value of that type is valid
		}
		choices = append(choices, listed...)
	}
	return choices
}

// listTypes returns the JSON types that the schema allows. With none, it allows all.
func (s schemaView) listTypes() (types []string) {
	add := func(names ...string) {
		for _, name := range names {
			if name != "" && !slices.Contains(types, name) {
				types = append(types, name)
			}
		}
	}
	for part := range s.iterateParts(combinatorKeywords...) {
		add(part.GetString("type"))
		add(parseStringArray(part.Get("type"))...)
		if part.Get("type") == nil && part.Get("properties") != nil {
			add("object")
		}
		if part.Get("type") != nil && part.IsTrue("nullable") {
			add("null")
		}
	}
	if len(types) == 0 {
		for _, choice := range s.listChoices() {
			add(getJSONType(choice))
		}
	}
	return types
}

func (s schemaView) getItemSchema() schemaView { return s.root.parseSubschema(s.GetKeyword("items")) }

// FormatLabel returns a short description of the allowed values.
func (s schemaView) FormatLabel() string { return s.formatLabel(5) }

// FormatFullLabel is FormatLabel without a limit on the number of choices.
func (s schemaView) FormatFullLabel() string { return s.formatLabel(math.MaxInt) }

func (s schemaView) formatLabel(maxChoices int) string {
	names := s.listAlternatives(maxChoices)
	if i := slices.Index(names, "array"); i >= 0 {
		switch itemLabels := s.getItemSchema().listAlternatives(maxChoices); {
		case len(itemLabels) == 1:
			names[i] = itemLabels[0] + "[]"
		case len(itemLabels) > 1:
			names[i] = "(" + strings.Join(itemLabels, "|") + ")[]"
		}
	}
	return cmp.Or(strings.Join(names, "|"), "any")
}

// listAlternatives returns the choices if there are at most n, and else the types.
func (s schemaView) listAlternatives(maxCount int) (names []string) {
	choices := s.listChoices()
	if len(choices) == 0 || len(choices) > maxCount {
		return s.listTypes()
	}
	for _, choice := range choices {
		names = append(names, string(choice))
	}
	return names
}

// FormatChoiceTitles returns a "value: title" line for each choice that has a title.
func (f Field) FormatChoiceTitles() (lines []string) {
	for _, s := range []schemaView{f.schemaView, f.getItemSchema()} {
		for part := range s.iterateParts(combinatorKeywords...) {
			if part.Get("const") != nil && part.GetString("title") != "" {
				lines = append(lines, string(part.Get("const"))+": "+part.GetString("title"))
			}
			values, _ := wire.ParseArray(part.Get("enum"))
			if titles := parseStringArray(part.Get("enumNames")); len(titles) == len(values) {
				for i, value := range values {
					lines = append(lines, string(value)+": "+titles[i])
				}
			}
		}
	}
	return lines
}

func getJSONType(value wire.Raw) string {
	switch value.Kind() {
	case '"':
		return "string"
	case '0':
		return "number"
	case 't', 'f':
		return "boolean"
	case '[':
		return "array"
	case '{':
		return "object"
	}
	return "null"
}

func parseStringArray(array wire.Raw) (list []string) {
	items, _ := wire.ParseArray(array)
	for _, item := range items {
		list = append(list, wire.DecodeString(item))
	}
	return list
}
