package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/json/jsontext"
	"slices"
	"strings"
)

// A ToolResult is the result of tools/call, with its content split into blocks.
type ToolResult struct {
	Fields Object
	Blocks []Object
}

// ParseToolResult splits the content of result. A block that is not an object is nil.
func ParseToolResult(result Object) ToolResult {
	items, _ := ParseArray(result.Get("content")) // absent content has no blocks
	blocks := make([]Object, len(items))
	for i, item := range items {
		blocks[i], _ = ParseObject(item)
	}
	return ToolResult{result, blocks}
}

// GetUniqueStructuredContent returns structuredContent, or nil if it is absent or
// the blocks hold the same data.
func (r ToolResult) GetUniqueStructuredContent() Raw {
	structured := r.Fields.Get("structuredContent")
	if IsAbsent(structured) || len(r.Blocks) > 0 && r.containsValue(structured) {
		return nil
	}
	return structured
}

// containsValue reports whether the blocks hold value, either bare or, as the SDKs
// wrap a value that is not an object, as the only member of an object.
func (r ToolResult) containsValue(value Raw) bool {
	if slices.ContainsFunc(r.Blocks, func(block Object) bool { return isWrappedText(value, block) }) {
		return true
	}
	if r.containsInOneBlock(value) {
		return true
	}
	wrapper, _ := ParseObject(value)
	if len(wrapper) != 1 {
		return false
	}
	return r.containsInOneBlock(wrapper[0].value) || r.matchesElements(wrapper[0].value)
}

func (r ToolResult) containsInOneBlock(value Raw) bool {
	return slices.ContainsFunc(r.Blocks, func(block Object) bool { return matchesBlock(value, block) })
}

// matchesElements reports whether value is an array with one element for each block.
func (r ToolResult) matchesElements(value Raw) bool {
	elements, _ := ParseArray(value) // another type has no elements
	return slices.EqualFunc(elements, r.Blocks, func(element Raw, block Object) bool {
		return matchesBlock(element, block) || isEqualJSON(element, block.EncodeJSON())
	})
}

// isWrappedText reports whether value is {"KEY":TEXT} with the text of block. That
// is the usual form of a large result, and it is recognized without parsing TEXT.
func isWrappedText(value Raw, block Object) bool {
	text := block.Get("text")
	prefix, found := bytes.CutSuffix(value[:len(value)-1], text)
	if text == nil || !found {
		return false
	}
	wrapper, _ := ParseObject(slices.Concat(prefix, []byte("0}")))
	return len(wrapper) == 1
}

// matchesBlock reports whether the text of block is value, or its JSON encoding.
func matchesBlock(value Raw, block Object) bool {
	if block.GetString("type") != "text" {
		return false
	}
	text := block.GetString("text")
	return isString(value) && DecodeString(value) == text || isEqualJSON(value, Raw(text))
}

// isEqualJSON ignores white space, escapes and member order. It compares integers digit by digit,
// and other numbers as float64 values, so 1.0 equals 1.
func isEqualJSON(a, b Raw) bool {
	if bytes.Equal(a, b) {
		return true
	}
	if a.Kind() != b.Kind() {
		return false
	}
	normalize := func(value Raw) ([]byte, error) {
		return jsontext.AppendFormat(nil, value, jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false),
			jsontext.CanonicalizeRawFloats(true))
	}
	normalizedB, err := normalize(b)
	if err != nil {
		return false
	}
	normalizedA, err := normalize(a)
	return err == nil && bytes.Equal(normalizedA, normalizedB)
}

// DecodeBlock returns the text or the bytes of a content block. ok is false for a
// block without data, and for invalid Base64.
func DecodeBlock(block Object) (data string, ok bool) {
	switch block.GetString("type") {
	case "text":
		return block.GetString("text"), true
	case "resource":
		return DecodeResource(block.GetObject("resource"))
	}
	return decodeBase64(block.Get("data"))
}

// DecodeResource returns the text or the bytes of a resource's contents.
func DecodeResource(contents Object) (data string, ok bool) {
	if blob := contents.Get("blob"); !IsAbsent(blob) {
		return decodeBase64(blob)
	}
	return contents.GetString("text"), true // Go servers omit an empty text
}

func decodeBase64(value Raw) (data string, ok bool) {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(DecodeString(value), "=\r\n"))
	return string(decoded), err == nil && isString(value)
}
