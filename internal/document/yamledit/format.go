package yamledit

import (
	"encoding/json"
	"slices"
	"strings"

	"mcp-connect/internal/document"
)

const plainStartCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_/"

// needsBlock reports whether value is a non-empty object or array.
func needsBlock(value json.RawMessage) bool {
	return (value[0] == '{' || value[0] == '[') && len(value) > len("{}")
}

// formatBlock returns the lines of an object or array in block style.
func formatBlock(value json.RawMessage, indent, unit string) (lines []string) {
	for c := range document.IterateChildren(value) {
		switch {
		case value[0] == '[':
			lines = append(lines, indent+"- "+formatFlow(c.Value))
		case needsBlock(c.Value):
			lines = append(lines, indent+formatString(c.Name)+":")
			lines = append(lines, formatBlock(c.Value, indent+unit, unit)...)
		default:
			lines = append(lines, indent+formatString(c.Name)+": "+formatFlow(c.Value))
		}
	}
	return lines
}

// formatFlow returns value on one line.
func formatFlow(value json.RawMessage) string {
	switch value[0] {
	case '{':
		return "{" + formatFlowChildren(value) + "}"
	case '[':
		return "[" + formatFlowChildren(value) + "]"
	case '"':
		return formatString(document.UnquoteString(value))
	}
	return string(value)
}

func formatFlowChildren(value json.RawMessage) string {
	var children []string
	for c := range document.IterateChildren(value) {
		child := formatFlow(c.Value)
		if value[0] == '{' {
			child = formatString(c.Name) + ": " + child
		}
		children = append(children, child)
	}
	return strings.Join(children, ", ")
}

// formatString quotes text unless every YAML version parses it as that plain string.
func formatString(text string) string {
	keywords := []string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
	if strings.IndexAny(text, plainStartCharacters) != 0 ||
		strings.Trim(text, plainStartCharacters+"0123456789.-") != "" ||
		slices.Contains(keywords, strings.ToLower(text)) {
		return document.QuoteString(text)
	}
	return text
}
