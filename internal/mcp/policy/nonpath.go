package policy

import (
	"slices"
	"strings"
)

// This file recognizes text that resembles a sensitive path but names no file: web URLs, property
// expressions and comments.

// shellOperators can end an operand in a shell command.
const shellOperators = "(),;|&<>`"

func isWebURL(text string) bool {
	scheme, _, hasScheme := strings.Cut(strings.TrimLeft(text, `'"`), ":/")
	return hasScheme && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// classifyText is classifyPath for text that may be a web URL. The path of such a URL cannot name
// this machine's protected files, and its fragment is not sent to the web server.
func (s *Scanner) classifyText(cleanPath string) sensitivity {
	if !isWebURL(cleanPath) {
		return classifyPath(cleanPath, s.index)
	}
	pathEnd := strings.IndexAny(cleanPath+"#", "?# "+shellOperators)
	urlPath, suffix := cleanPath[:pathEnd], cleanPath[pathEnd:]
	if query, fragment, _ := strings.Cut(suffix, "#"); !strings.ContainsAny(fragment, " "+shellOperators) {
		suffix = query
	}
	return max(classifyPath(urlPath, s.credentialIndex), classifyPath(suffix, s.index))
}

// mayBeFieldName reports whether cleanPath is sensitive only by an extension that is also a common
// field name, as in issue.key, and has the syntax of a field. It is then sensitive only if a local
// server has that file.
func (s *Scanner) mayBeFieldName(cleanPath string, valueRole role) bool {
	if s.classifyText(cleanPath) != ambiguousExtension {
		return false
	}
	return !slices.ContainsFunc(splitOperands(cleanPath), func(operand string) bool {
		return isSensitivePath(operand, s.index) && !hasFieldSyntax(operand, valueRole)
	})
}

// splitOperands splits text at shell operators and quotes, so that the slash in
// map(r=>r.key).join('/') is not part of the operand r.key.
func splitOperands(text string) []string {
	return strings.FieldsFunc(text, func(character rune) bool {
		return strings.ContainsRune(shellOperators+`'"`, character)
	})
}

// hasFieldSyntax reports whether operand can be a property expression in a value of valueRole.
// Where a file name is expected, that requires the syntax of JSONPath or jq.
func hasFieldSyntax(operand string, valueRole role) bool {
	isJSONPath := strings.HasPrefix(operand, "$.") || strings.Contains(operand, "].")
	isFilter := strings.HasPrefix(operand, ".")
	switch {
	case strings.Contains(operand, "/"):
		return false
	case valueRole == rolePath:
		return isJSONPath || isFilter && strings.Count(operand, ".") > 2 // .prod.env is a file name
	case valueRole == roleCommandWord:
		return isJSONPath || isFilter
	}
	return true
}

// removeComments returns script without its comments. The language is unknown, so a comment is kept
// if a shell could execute a part of it.
func removeComments(script string) string {
	var code strings.Builder
	for line := range strings.Lines(script) {
		start := findCommentStart(line)
		isContinuation := strings.HasSuffix(strings.TrimRight(code.String(), "\r\n"), `\`)
		if start >= 0 && !isContinuation && !strings.ContainsAny(line[start:], "(;|&<>`\"") {
			line = line[:start] + "\n"
		}
		code.WriteString(line)
	}
	return code.String()
}

// findCommentStart returns the index of the comment that ends line, or -1.
func findCommentStart(line string) int {
	trimmed := strings.TrimSpace(line)
	switch {
	case strings.HasPrefix(trimmed, "// "), strings.HasPrefix(trimmed, "#"), strings.HasPrefix(trimmed, "-- "),
		strings.HasPrefix(trimmed, "/* ") && strings.Index(trimmed, "*/") == len(trimmed)-len("*/"):
		return 0
	}
	// After code, "//" must follow the end of a statement, because it is also a valid shell argument.
	for _, marker := range []string{" # ", "; // ", "{ // "} {
		code, _, hasMarker := strings.Cut(line, marker)
		if hasMarker && strings.Count(code, `"`)%2 == 0 && strings.Count(code, "'")%2 == 0 {
			return len(code) + 1
		}
	}
	return -1
}
