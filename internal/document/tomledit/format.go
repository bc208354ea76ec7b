package tomledit

import (
	"encoding/json"
	"strings"

	"mcp-connect/internal/document"
)

const bareKeyCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

// formatTable returns the lines of object as a table with a header. Nested objects are inline
// tables, which keeps the members in order and the entry contiguous.
func formatTable(path []string, object json.RawMessage) []string {
	return append([]string{"[" + formatDottedKey(path) + "]"}, formatPairs(object)...)
}

func formatPairs(object json.RawMessage) (texts []string) {
	for child := range document.IterateChildren(object) {
		texts = append(texts, formatPair([]string{child.Name}, child.Value))
	}
	return texts
}

func formatPair(path []string, value json.RawMessage) string {
	return formatDottedKey(path) + " = " + formatInline(value)
}

func formatDottedKey(path []string) string {
	keys := make([]string, len(path))
	for i, key := range path {
		keys[i] = key
		if key == "" || strings.Trim(key, bareKeyCharacters) != "" {
			keys[i] = document.QuoteString(key)
		}
	}
	return strings.Join(keys, ".")
}

// formatInline returns value on one line, as TOML 1.0 requires of inline tables.
func formatInline(value json.RawMessage) string {
	switch {
	case value[0] == '"':
		return document.QuoteString(document.UnquoteString(value))
	case value[0] == '[':
		var items []string
		for child := range document.IterateChildren(value) {
			items = append(items, formatInline(child.Value))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case isObject(value) && string(value) != "{}":
		return "{ " + strings.Join(formatPairs(value), ", ") + " }"
	}
	return string(value)
}

func isObject(value json.RawMessage) bool { return value[0] == '{' }

func containsNull(value json.RawMessage) bool {
	for child := range document.IterateChildren(value) {
		if containsNull(child.Value) {
			return true
		}
	}
	return string(value) == "null"
}
