package catalog

import (
	"maps"
	"slices"
	"strings"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/wire"
	"mcp-connect/internal/platform/termtext"
)

// A Pair is a key=value of a command line.
type Pair struct {
	Key, Text string
	// IsLiteral makes Text a string, regardless of the schema's type.
	IsLiteral bool
}

// BuildArguments returns the JSON object that pairs specify. Each value is converted to the
// schema's type, a repeated key appends to an array, and a dotted key sets a nested property.
func (s *Schema) BuildArguments(pairs []Pair) (wire.Raw, error) {
	var object wire.Object
	for _, pair := range pairs {
		path, parent := s.parseSubschema(s.raw).resolveKey(pair.Key)
		field, _ := parent.findProperty(path[len(path)-1])
		var isSet bool
		object, isSet = setProperty(object, path, field.convertPair(pair))
		if !isSet {
			return nil, apperror.NewInvalidInput("the field %s is given twice", termtext.TruncateRunes(pair.Key, 100)).
				WithAction("give it once")
		}
	}
	return object.EncodeJSON(), nil
}

// CheckKeys rejects a key that the schema does not declare. Most servers would ignore it, and
// run with the default.
func (s *Schema) CheckKeys(pairs []Pair) error {
	for _, pair := range pairs {
		path, parent := s.parseSubschema(s.raw).resolveKey(pair.Key)
		name := path[len(path)-1]
		if parent.allowsProperty(name) {
			continue
		}
		err := apperror.NewInvalidInput("there is no field named %s", termtext.TruncateRunes(pair.Key, 100))
		names := map[string]bool{}
		for _, field := range parent.collectFields() {
			names[field.Name] = true
		}
		if similar := findSimilarName(name, maps.Keys(names)); similar != "" {
			similar = strings.TrimSuffix(pair.Key, name) + similar
			return err.WithAction("did you mean %s? If not, add --no-validate", termtext.TruncateRunes(similar, 100))
		}
		return err
	}
	return nil
}

// resolveKey splits key at the dots that follow the name of an object property. An exact name has
// priority. parent is the schema of the object that holds the last element of path.
func (s schemaView) resolveKey(key string) (path []string, parent schemaView) {
	if _, isDeclared := s.findProperty(key); isDeclared {
		return []string{key}, s
	}
	for end := strings.LastIndexByte(key, '.'); end > 0; end = strings.LastIndexByte(key[:end], '.') {
		property, isDeclared := s.findProperty(key[:end])
		if isDeclared && slices.Contains(property.listTypes(), "object") {
			path, parent = property.resolveKey(key[end+1:])
			return slices.Insert(path, 0, key[:end]), parent
		}
	}
	return []string{key}, s
}

// subschemaKeywords apply a subschema to the same object, which may declare more properties.
var subschemaKeywords = []string{"allOf", "anyOf", "oneOf", "if", "then", "else", "dependentSchemas", "dependencies"}

// findProperty returns the schema of a property. That of an undeclared one comes from
// patternProperties or additionalProperties.
func (s schemaView) findProperty(name string) (property schemaView, isDeclared bool) {
	var declarations []wire.Raw
	for part := range s.iterateParts(subschemaKeywords...) {
		if raw := part.GetObject("properties").Get(name); raw != nil {
			declarations = append(declarations, raw)
		}
	}
	if declarations != nil { // the alternatives of a union may give it different types
		return schemaView{s.root, wire.NewObject("anyOf", wire.EncodeArray(declarations))}, true
	}
	if raw := s.findPatternProperty(name); raw != nil {
		return s.root.parseSubschema(raw), false
	}
	return s.root.parseSubschema(s.GetKeyword("additionalProperties")), false
}

// findPatternProperty returns the schema of a pattern that matches name, or nil. A pattern that
// cannot be evaluated may match, and gives the schema that accepts any value.
func (s schemaView) findPatternProperty(name string) (schema wire.Raw) {
	for part := range s.iterateParts(subschemaKeywords...) {
		for pattern, raw := range part.GetObject("patternProperties").All() {
			expression := compilePattern(pattern).expression
			if expression != nil && expression.MatchString(name) {
				return raw
			}
			if expression == nil || strings.ContainsFunc(name, isOutsidePrintableASCII) {
				schema = wire.Raw("true")
			}
		}
	}
	return schema
}

// allowsProperty reports whether the schema declares name, explicitly allows other properties,
// or has no list of properties that can be read completely.
func (s schemaView) allowsProperty(name string) bool {
	hasProperties := false
	for part := range s.iterateParts(subschemaKeywords...) {
		hasProperties = hasProperties || part.Get("properties") != nil
		isDeclared := part.GetObject("properties").Get(name) != nil ||
			slices.Contains(parseStringArray(part.Get("required")), name)
		isUnresolved := part.Get("$ref") != nil && s.root.findReferenceTarget(part.GetString("$ref")) == nil
		if isDeclared || isUnresolved {
			return true
		}
		for _, keyword := range []string{"additionalProperties", "unevaluatedProperties"} {
			if value := part.Get(keyword); value != nil && string(value) != "false" {
				return true
			}
		}
	}
	return !hasProperties || s.findPatternProperty(name) != nil
}

func (s schemaView) convertPair(pair Pair) wire.Raw {
	switch {
	case !pair.IsLiteral:
		return s.convertValue(pair.Text)
	case isList(s.listTypes()):
		return wire.EncodeArray([]wire.Raw{wire.EncodeString(pair.Text)})
	}
	return wire.EncodeString(pair.Text)
}

// setProperty returns object with value at path. It appends an array to an earlier array, and
// reports false for any other conflict with an earlier value.
func setProperty(object wire.Object, path []string, value wire.Raw) (_ wire.Object, isSet bool) {
	earlier := object.Get(path[0])
	switch {
	case len(path) > 1:
		if earlier != nil && getJSONType(earlier) != "object" {
			return nil, false
		}
		child, isSet := setProperty(object.GetObject(path[0]), path[1:], value)
		return object.With(path[0], child.EncodeJSON()), isSet
	case earlier != nil:
		first, firstErr := wire.ParseArray(earlier)
		more, moreErr := wire.ParseArray(value)
		return object.With(path[0], wire.EncodeArray(append(first, more...))), firstErr == nil && moreErr == nil
	}
	return object.With(path[0], value), true
}

// ListKeys returns the fields that can complete prefix, each named by its whole key: those of the
// top level, and those of the object that prefix names up to its last dot.
func (s *Schema) ListKeys(prefix string) []Field {
	fields := slices.Clone(s.ListFields())
	objectKey, _, isNested := strings.CutLast(prefix, ".")
	if !isNested {
		return fields
	}
	path, parent := s.parseSubschema(s.raw).resolveKey(objectKey)
	if object, isDeclared := parent.findProperty(path[len(path)-1]); isDeclared {
		for _, field := range object.collectFields() {
			field.Name = objectKey + "." + field.Name
			fields = append(fields, field)
		}
	}
	return fields
}
