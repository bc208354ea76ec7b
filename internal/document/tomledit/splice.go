package tomledit

import (
	"encoding/json"
	"slices"
	"strings"

	"mcp-connect/internal/document"
)

// A fragment is one contiguous range of a member's text: a pair, or a header with its pairs.
type fragment struct {
	statement
	previousEnd int // end offset of the preceding statement, or 0
}

// listFragments returns the fragments that define the member, in source order.
func (l memberLocation) listFragments() []fragment {
	var fragments []fragment
	previousEnd := 0
	for _, statement := range l.scope.statements {
		switch {
		case !statement.isHeader() && statement.section.isWithin(l.node):
			fragments[len(fragments)-1].End = statement.End
		case statement.node.isWithin(l.node):
			fragments = append(fragments, fragment{statement, previousEnd})
		}
		previousEnd = statement.End
	}
	return fragments
}

// insertMember adds a member that does not exist yet.
func (l memberLocation) insertMember(value json.RawMessage) []byte {
	if l.scope.kind == inlineTable {
		text := formatPair(l.path[l.scope.depth:], value)
		if count := len(l.scope.statements); count > 0 {
			return document.InsertInBraces(l.src, l.scope.statements[count-1].Span, text)
		}
		return document.Span{Start: l.scope.braceOffset + 1, End: l.scope.braceOffset + 1}.ReplaceText(l.src, text)
	}
	if isObject(value) {
		lines := formatTable(l.path, value)
		if len(l.src) > document.FindLineStart(l.src, 0) {
			lines = slices.Insert(lines, 0, "")
		}
		return document.InsertLines(l.src, len(l.src), lines...)
	}

	section := l.node
	for section.kind != headerTable {
		section = section.parent
	}
	text := formatPair(l.path[section.depth:], value)
	for _, statement := range slices.Backward(l.root.statements) {
		if statement.section == section {
			indent := document.GetIndent(l.src, statement.Start)
			return document.InsertLines(l.src, document.FindNextLine(l.src, statement.End), indent+text)
		}
	}
	return document.InsertLines(l.src, document.FindLineStart(l.src, 0), text)
}

// replaceMember writes value at the member's first fragment and removes the other fragments. It
// returns nil if the first fragment is a header and value is not an object.
func (l memberLocation) replaceMember(value json.RawMessage) []byte {
	fragments := l.listFragments()
	first, out := fragments[0], l.removeFragments(fragments[1:])
	switch {
	case first.isHeader() && !isObject(value):
		return nil
	case first.isHeader():
		first.End = document.FindLineEnd(out, first.End)
		separator := document.DetectLineEnding(l.src) + document.GetIndent(out, first.Start)
		return first.ReplaceText(out, strings.Join(formatTable(l.path, value), separator))
	case first.node == l.node:
		first.Start = first.valueOffset
		return first.ReplaceText(out, formatInline(value))
	}
	return first.ReplaceText(out, formatPair(l.path[first.section.depth:], value))
}

func (l memberLocation) removeFragments(fragments []fragment) []byte {
	if l.scope.kind == inlineTable {
		out := l.src
		for _, fragment := range slices.Backward(fragments) {
			out = document.RemoveFromBraces(out, fragment.previousEnd, fragment.Span)
		}
		return out
	}
	spans := make([]document.Span, len(fragments))
	for i, fragment := range fragments {
		spans[i] = fragment.Span
		if fragment.isHeader() {
			spans[i].Start = l.findRemovalStart(fragment.Span)
		}
	}
	return document.RemoveLines(l.src, spans...)
}

// findRemovalStart returns the start of the blank line before table. It returns the start of table
// if there is no blank line, or if that line must separate the following content.
func (l memberLocation) findRemovalStart(table document.Span) int {
	start, below := document.FindLineStart(l.src, table.Start), document.FindNextLine(l.src, table.End)
	if start == document.FindLineStart(l.src, 0) {
		return start
	}
	above := document.FindLineStart(l.src, start-1)
	if document.FindLineEnd(l.src, above) == above && document.FindLineEnd(l.src, below) == below {
		return above
	}
	return start
}
