package catalog

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// maxPatternSize bounds a pattern's length, and the estimated length of its program.
const maxPatternSize = 10_000

// A compiledPattern has a nil expression if the pattern cannot be evaluated.
type compiledPattern struct {
	expression *regexp.Regexp
	size       int
}

// matchPattern is undecided unless Go, JavaScript and Python agree. Beyond printable ASCII they
// differ on \s, \w, \d, \b, the dot and $.
func (e *evaluator) matchPattern(pattern, text string) verdict {
	if !e.spendSteps(1) || strings.ContainsFunc(text, isOutsidePrintableASCII) {
		return e.skipKeyword()
	}
	cached, isCached := e.source.patterns.Load(pattern)
	compiled, _ := cached.(compiledPattern)
	if !isCached {
		compiled = compilePattern(pattern)
		e.source.patterns.Store(pattern, compiled)
		e.spendSteps(compiled.size)
	}
	if compiled.expression == nil || !e.spendSteps(compiled.size*len(text)/bytesPerStep) {
		return e.skipKeyword()
	}
	return toVerdict(compiled.expression.MatchString(text))
}

func isOutsidePrintableASCII(r rune) bool { return r < ' ' || r > '~' }

func compilePattern(pattern string) compiledPattern {
	if len(pattern) > maxPatternSize || !isPortablePattern(pattern) {
		return compiledPattern{}
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil { // a lookaround or a backreference, typically
		return compiledPattern{}
	}
	size := estimateProgramSize(tree)
	if size > maxPatternSize {
		return compiledPattern{}
	}
	expression, _ := regexp.Compile(pattern)
	return compiledPattern{expression, size}
}

func estimateProgramSize(tree *syntax.Regexp) int {
	size := 1 + len(tree.Rune)
	for _, operand := range tree.Sub {
		size += estimateProgramSize(operand)
	}
	return size * max(1, tree.Min, tree.Max)
}

// isPortablePattern rejects the syntax that Go accepts with a meaning that other engines do not share.
func isPortablePattern(pattern string) bool {
	if strings.ContainsFunc(pattern, func(r rune) bool { return r > 0xFFFF }) { // two code units in JavaScript
		return false
	}
	divergent := []string{"[:", "[]", "[^]", "{,", "&&", "--", "~~", `\x{`}
	for index := 0; index < len(pattern); index++ {
		rest := pattern[index:]
		switch {
		case slices.ContainsFunc(divergent, func(prefix string) bool { return strings.HasPrefix(rest, prefix) }):
			return false
		case strings.HasPrefix(rest, "(?") && !strings.HasPrefix(rest, "(?:"):
			return false
		case rest[0] == '\\' && len(rest) > 1:
			if strings.IndexByte("aACEpPQz0123456789<>", rest[1]) >= 0 {
				return false
			}
			index++
		}
	}
	return true
}
