package catalog

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"math"
	"math/big"
	"strings"
	"unicode/utf16"
)

// checkAssertion evaluates a keyword that has no subschema. It accepts an unknown keyword.
func (e *evaluator) checkAssertion(rule, instance *node) verdict {
	switch rule.name {
	case "type":
		return e.checkTypes(rule, instance)
	case "const":
		return e.checkEquality(rule, instance)
	case "enum":
		return e.checkEnum(rule, instance)
	case "format", "contentEncoding", "contentMediaType": // a validator may assert these
		return undecided
	case "pattern", "minLength", "maxLength":
		if instance.kind == '"' {
			return e.checkString(rule, instance)
		}
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		if instance.kind == '0' {
			return e.checkNumber(rule, instance)
		}
	case "minItems", "maxItems":
		if instance.kind == '[' {
			return e.checkCount(rule, len(instance.children))
		}
	case "minProperties", "maxProperties":
		if instance.kind == '{' {
			return e.checkCount(rule, len(instance.children))
		}
	case "uniqueItems":
		if instance.kind == '[' && rule.kind == 't' {
			return e.checkUniqueness(instance.children)
		}
	}
	return accepted
}

func (e *evaluator) checkTypes(rule, instance *node) verdict {
	if rule.kind != '[' || len(rule.children) == 0 {
		return e.checkType(rule.getText(), instance)
	}
	result := rejected
	for _, name := range rule.children {
		result = max(result, e.checkType(name.getText(), instance))
	}
	return result
}

func (e *evaluator) checkType(name string, instance *node) verdict {
	switch name {
	case "string", "number", "boolean", "array", "object", "null":
		return toVerdict(name == getJSONType(instance.raw))
	case "integer":
		if instance.kind != '0' {
			return rejected
		}
		if !bytes.ContainsAny(instance.raw, ".eE") {
			return accepted
		}
		number := instance.getFloat()
		if number == math.Trunc(number) && (instance.isInexact || e.draft == draft4) { // 1.0 is no integer in draft 4
			return undecided
		}
		return toVerdict(number == math.Trunc(number))
	}
	return e.skipKeyword()
}

func (e *evaluator) checkEnum(rule, instance *node) verdict {
	if rule.kind != '[' {
		return e.skipKeyword()
	}
	result := rejected
	for _, choice := range rule.children {
		result = max(result, e.checkEquality(choice, instance))
	}
	return result
}

func (e *evaluator) checkEquality(first, second *node) verdict {
	switch {
	case first.kind != second.kind:
		return rejected
	case bytes.Equal(first.raw, second.raw):
		return accepted
	case !e.spendSteps(1):
		return e.skipKeyword()
	case e.getCanonicalForm(first) != e.getCanonicalForm(second):
		return rejected
	case first.isInexact || second.isInexact: // equal as float64 values, and perhaps not exactly
		return undecided
	}
	return accepted
}

// getCanonicalForm returns n as RFC 8785 writes it, which rounds numbers to float64.
func (e *evaluator) getCanonicalForm(n *node) string {
	form, isCached := e.canonicalForms[n]
	if !isCached {
		e.spendSteps(len(n.raw) / bytesPerStep)
		value := jsontext.Value(bytes.Clone(n.raw))
		_ = value.Canonicalize() // parseTree has rejected all that it rejects
		form = string(value)
		e.canonicalForms[n] = form
	}
	return form
}

func (e *evaluator) checkUniqueness(items []*node) verdict {
	result, seen := accepted, map[string]*node{}
	for _, item := range items {
		if !e.spendSteps(1) {
			return e.skipKeyword()
		}
		form := e.getCanonicalForm(item)
		if earlier := seen[form]; earlier != nil {
			result = min(result, negateVerdict(e.checkEquality(earlier, item)))
		}
		seen[form] = item
	}
	return result
}

// checkCount evaluates a keyword such as minItems or maxLength.
func (e *evaluator) checkCount(rule *node, count int) verdict {
	switch {
	case rule.kind != '0' || rule.getFloat() < 0:
		return e.skipKeyword()
	case strings.HasPrefix(rule.name, "min"):
		return toVerdict(float64(count) >= rule.getFloat())
	}
	return toVerdict(float64(count) <= rule.getFloat())
}

func (e *evaluator) checkString(rule, instance *node) verdict {
	if !e.spendSteps(len(instance.raw)/bytesPerStep) || rule.name == "pattern" && rule.kind != '"' {
		return e.skipKeyword()
	}
	if rule.name == "pattern" {
		return e.matchPattern(rule.getText(), instance.getText())
	}
	// JSON Schema counts code points, and zod counts UTF-16 code units.
	var codePointCount, codeUnitCount int
	for _, r := range instance.getText() {
		codePointCount++
		codeUnitCount += utf16.RuneLen(r)
	}
	return mergeVerdicts(e.checkCount(rule, codePointCount), e.checkCount(rule, codeUnitCount))
}

func (e *evaluator) checkNumber(rule, instance *node) verdict {
	isExclusive := strings.HasPrefix(rule.name, "exclusive")
	switch {
	case isExclusive && getJSONType(rule.raw) == "boolean": // draft 4: it modifies minimum or maximum
		return accepted
	case rule.kind != '0' || !e.spendSteps((len(rule.raw)+len(instance.raw))/bytesPerStep):
		return e.skipKeyword()
	case rule.name == "multipleOf":
		return e.checkMultiple(rule, instance)
	}
	order, modifier := cmp.Compare(instance.getFloat(), rule.getFloat()), "exclusiveMinimum"
	if rule.name == "maximum" || rule.name == "exclusiveMaximum" {
		order, modifier = -order, "exclusiveMaximum"
	}
	switch {
	case order != 0:
		return toVerdict(order > 0)
	case (rule.isInexact || instance.isInexact) && !bytes.Equal(rule.raw, instance.raw):
		return undecided
	}
	return toVerdict(!isExclusive && !rule.parent.getMember(modifier).hasKind('t'))
}

// checkMultiple is undecided where exact and floating-point division differ, as for 0.07 / 0.01.
func (e *evaluator) checkMultiple(rule, instance *node) verdict {
	const tolerance = 1e-6 // at least that of common validators
	quotient := instance.getFloat() / rule.getFloat()
	remainder := math.Abs(quotient - math.Round(quotient))
	switch {
	case rule.getFloat() <= 0:
		return e.skipKeyword()
	case remainder > tolerance*max(1, math.Abs(quotient)*tolerance):
		return rejected
	case remainder != 0 || rule.isInexact || instance.isInexact:
		return undecided
	}
	dividend, _ := new(big.Rat).SetString(string(instance.raw))
	divisor, _ := new(big.Rat).SetString(string(rule.raw))
	return mergeVerdicts(accepted, toVerdict(dividend.Quo(dividend, divisor).IsInt()))
}
