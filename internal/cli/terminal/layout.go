package terminal

import (
	"fmt"
	"slices"
	"strings"

	"mcp-connect/internal/platform/termtext"
)

// WrapText returns prefix and text, wrapped at width columns. Each continuation line starts with indent.
func WrapText(prefix, indent, text string, width int) string {
	lines := strings.Split(prefix+termtext.SanitizeText(text), "\n")
	for i, line := range lines {
		lines[i] = termtext.WrapLine(strings.TrimRight(line, " "), width, indent)
	}
	return strings.Join(lines, "\n")
}

// PrintParagraph prints prefix and text, wrapped at the terminal's width. Each line after the
// first starts with indent.
func (c Console) PrintParagraph(prefix, indent, text string) {
	text = strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+indent)
	c.PrintLine("%s", WrapText(prefix, indent, text, c.GetWidth()))
}

// PrintField prints label, and value aligned at column.
func (c Console) PrintField(column int, label, value string) {
	c.PrintParagraph(termtext.PadRight(label+": ", column), termtext.PadRight("", column), value)
}

// PrintTable prints rows in aligned columns, and truncates the last column to the terminal's width.
// It modifies rows.
func (c Console) PrintTable(rows [][]string) {
	const columnGap, minLastColumnWidth = 2, 20
	lastColumn := len(rows[0]) - 1
	remainingWidth := c.GetWidth()
	for column := range lastColumn {
		columnWidth := 0
		for _, row := range rows {
			row[column] = termtext.SanitizeLine(row[column])
			columnWidth = max(columnWidth, termtext.MeasureWidth(row[column])+columnGap)
		}
		for _, row := range rows {
			row[column] = termtext.PadRight(row[column], columnWidth)
		}
		remainingWidth -= columnWidth
	}
	for _, row := range rows {
		row[lastColumn] = termtext.TruncateToWidth(row[lastColumn], max(remainingWidth, minLastColumnWidth))
		fmt.Fprintln(c.Stdout, strings.TrimRight(strings.Join(row, ""), " "))
	}
}

// A Definition is a term and its description.
type Definition struct{ Term, Description string }

// PrintDefinitions prints a table under heading or, if a term takes more than half of the width,
// each description below its term.
func (c Console) PrintDefinitions(heading string, definitions []Definition) {
	width := c.GetWidth()
	isTooWide := func(definition Definition) bool { return termtext.MeasureWidth(definition.Term) > min(width, 120)/2 }
	if !slices.ContainsFunc(definitions, isTooWide) {
		rows := [][]string{{heading, "DESCRIPTION"}}
		for _, definition := range definitions {
			rows = append(rows, []string{definition.Term, definition.Description})
		}
		c.PrintTable(rows)
		return
	}
	for _, definition := range definitions {
		c.PrintParagraph("", "        ", termtext.SanitizeLine(definition.Term))
		if description := termtext.TruncateToWidth(definition.Description, width-4); description != "" {
			fmt.Fprintf(c.Stdout, "    %s\n", description)
		}
	}
}
