package catalog

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"slices"
	"strings"

	"mcp-connect/internal/document"
	"mcp-connect/internal/document/jsonedit"
	"mcp-connect/internal/mcp/wire"
)

// ParseArguments reads a JSON object as a user wrote it, comments and trailing
// commas included, and returns it on one line with every digit kept. Its error is a
// *document.SyntaxError.
func ParseArguments(text []byte) (wire.Raw, error) {
	value, err := parseValue(text)
	if err == nil && getJSONType(value) != "object" {
		return nil, document.NewSyntaxError(text, 0, "expected a JSON object")
	}
	return value, err
}

func parseValue(text []byte) (wire.Raw, error) {
	standard := slices.Clone(text)
	if !jsontext.Value(text).IsValid() {
		var err error
		if standard, err = jsonedit.StandardizeJSON(text); err != nil || standard == nil {
			return nil, err
		}
		// After standardization, only a duplicate name or invalid UTF-8 makes the text invalid.
		if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](json.Unmarshal(standard, new(jsontext.Value))); ok {
			reason := "invalid text"
			if errors.Is(syntaxErr, jsontext.ErrDuplicateName) {
				reason = "a name is given twice"
			}
			return nil, document.NewSyntaxError(text, int(syntaxErr.ByteOffset), reason)
		}
	}
	return standard, (*jsontext.Value)(&standard).Compact()
}

// isList reports whether a text for a field of these types is an item of an array.
func isList(types []string) bool {
	return slices.Contains(types, "array") && !slices.Contains(types, "string")
}

// convertValue converts text to the subschema's type. Text that matches no type remains a string,
// which Validate rejects.
func (s schemaView) convertValue(text string) wire.Raw {
	types := s.listTypes()
	if isList(types) {
		if value := parseLiteral(text, types); value != nil {
			return value
		}
		return wire.EncodeArray([]wire.Raw{s.getItemSchema().convertScalar(text)})
	}
	return s.convertScalar(text)
}

func (s schemaView) convertScalar(text string) wire.Raw {
	if value := parseLiteral(text, s.listTypes()); value != nil {
		return value
	}
	return wire.EncodeString(text)
}

// parseLiteral returns text as JSON if it is a non-string value of one of types, and otherwise nil.
func parseLiteral(text string, types []string) wire.Raw {
	allowsString := len(types) == 0 || slices.Contains(types, "string")
	if allowsString && !jsontext.Value(text).IsValid() { // "1 // one" is then a string
		return nil
	}
	value, err := parseValue([]byte(text))
	if err != nil || value == nil {
		return nil
	}
	switch kind := getJSONType(value); {
	case kind == "string", kind == "null" && slices.Contains(types, "string"):
		return nil
	case len(types) == 0, slices.Contains(types, kind),
		kind == "number" && slices.Contains(types, "integer") && (!allowsString || !strings.ContainsAny(text, ".eE")):
		return value
	}
	return nil
}

// ParseValue converts form input to a value of the field. Yes and no are booleans, and commas
// separate the items of an array.
func (f Field) ParseValue(text string) wire.Raw {
	types := f.listTypes()
	switch word := strings.ToLower(text); {
	case slices.Contains(types, "boolean") && slices.Contains([]string{"y", "yes", "n", "no"}, word):
		return wire.MustMarshal(word[0] == 'y')
	case slices.Contains(types, "array") && parseLiteral(text, types) == nil:
		var items []wire.Raw
		for item := range strings.SplitSeq(text, ",") {
			items = append(items, f.getItemSchema().convertScalar(strings.TrimSpace(item)))
		}
		return wire.EncodeArray(items)
	}
	return f.convertValue(text)
}
