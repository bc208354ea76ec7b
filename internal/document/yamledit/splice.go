package yamledit

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcp-connect/internal/document"
)

// replaceEmptyDocument writes object in place of an empty or null document.
func (l memberLocation) replaceEmptyDocument(object json.RawMessage) []byte {
	lines := formatBlock(object, "", l.detectIndentUnit())
	if isEmpty(l.node) {
		return document.InsertLines(l.src, l.findStart(l.node), lines...)
	}
	null := document.Span{Start: l.findStart(l.node), End: l.findEnd(l.node)}
	if !document.StartsLine(l.src, null.Start) {
		return null.ReplaceText(l.src, formatFlow(object))
	}
	return null.ReplaceText(l.src, strings.Join(lines, document.DetectLineEnding(l.src)))
}

// insertMember adds the only member of object to the end of the map.
func (l memberLocation) insertMember(object json.RawMessage) []byte {
	if len(l.node.Content) == 0 {
		open, _ := l.findContent(l.node)
		return document.Span{Start: open + 1, End: open + 1}.ReplaceText(l.src, formatFlowChildren(object))
	}
	last := l.findMemberSpan(l.node, len(l.node.Content)-2)
	if isFlow(l.node) {
		return document.InsertInBraces(l.src, last, formatFlowChildren(object))
	}
	indent := document.GetIndent(l.src, last.Start)
	offset := l.skipNestedComments(document.FindNextLine(l.src, last.End), indent)
	if last.End == len(l.src) && isBlockScalar(findLastLeaf(l.node)) {
		// a line ending after the scalar would become part of its value
		offset = document.FindLineStart(l.src, last.Start)
	}
	return document.InsertLines(l.src, offset, formatBlock(object, indent, l.detectIndentUnit())...)
}

// skipNestedComments skips the comment lines that are indented by more than
// indent, and so belong to the member above.
func (l memberLocation) skipNestedComments(offset int, indent string) int {
	for {
		text := document.SkipBytes(l.src, offset, document.InlineWhitespace)
		if text-offset <= len(indent) || !document.HasByteAt(l.src, text, '#') {
			return offset
		}
		offset = document.FindNextLine(l.src, text)
	}
}

// replaceMember replaces the member's value. It preserves the key and a comment after the key.
func (l memberLocation) replaceMember(value json.RawMessage) []byte {
	colon := l.findColonEnd(l.getKey())
	old := document.Span{Start: colon, End: colon}
	if !isEmpty(l.node) {
		old = document.Span{Start: l.findStart(l.node), End: l.findEnd(l.node)}
	}
	oneLine := isFlow(l.parent) || !needsBlock(value) || isFlow(l.node) && len(l.node.Content) > 0
	switch {
	case oneLine && isEmpty(l.node) && l.src[colon-1] != ':':
		return old.ReplaceText(l.src, ": "+formatFlow(value))
	case oneLine && isEmpty(l.node):
		return old.ReplaceText(l.src, " "+formatFlow(value))
	case oneLine && (isFlow(l.parent) || isFlow(l.node) || l.node.Line == l.getKey().Line):
		return old.ReplaceText(l.src, formatFlow(value))
	case oneLine:
		out := document.RemoveLines(l.src, old)
		return document.Span{Start: colon, End: colon}.ReplaceText(out, " "+formatFlow(value))
	}

	indent := document.GetIndent(l.src, colon) + l.detectIndentUnit()
	if isEmpty(l.node) || l.node.Line == l.getKey().Line {
		out := document.Span{Start: colon, End: old.End}.ReplaceText(l.src, "")
		lines := formatBlock(value, indent, l.detectIndentUnit())
		return document.InsertLines(out, document.FindNextLine(out, colon), lines...)
	}
	if l.node.Kind == yaml.MappingNode {
		indent = document.GetIndent(l.src, old.Start)
	}
	old = document.Span{Start: document.FindLineStart(l.src, old.Start), End: document.FindLineEnd(l.src, old.End)}
	lines := formatBlock(value, indent, l.detectIndentUnit())
	return old.ReplaceText(l.src, strings.Join(lines, document.DetectLineEnding(l.src)))
}

func (l memberLocation) removeMember() []byte {
	member := l.findMemberSpan(l.parent, l.index)
	if !isFlow(l.parent) {
		return document.RemoveLines(l.src, member)
	}
	previousEnd := 0
	if l.index > 0 {
		previousEnd = l.findMemberEnd(l.parent, l.index-2)
	}
	return document.RemoveFromBraces(l.src, previousEnd, member)
}

// detectIndentUnit returns one level of indentation, inferred from the nearest nested block map.
func (l memberLocation) detectIndentUnit() string {
	for _, outer := range slices.Backward(append(slices.Clip(l.ancestors), l.node)) {
		for _, inner := range outer.Content {
			if outer.Kind == yaml.MappingNode && inner.Kind == yaml.MappingNode && !isFlow(inner) {
				return strings.Repeat(" ", max(1, inner.Content[0].Column-outer.Content[0].Column))
			}
		}
	}
	return "  "
}
