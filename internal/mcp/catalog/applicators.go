package catalog

import (
	"slices"

	"mcp-connect/internal/mcp/wire"
)

// applyKeyword evaluates one keyword of s.schema, whose value is rule.
func (e *evaluator) applyKeyword(s *scope, rule *node) outcome {
	switch rule.name {
	case "$ref":
		return e.applyReference(s, rule)
	case "$dynamicRef", "$recursiveRef":
		s.mayEvaluateMore = true
		return outcome{verdict: e.skipKeyword()}
	case "allOf", "anyOf", "oneOf":
		return e.applyCombination(s, rule)
	case "not":
		return outcome{verdict: negateVerdict(e.evaluateSchema(rule, s.instance).verdict)}
	case "if":
		return e.applyCondition(s, rule)
	case "properties", "patternProperties", "additionalProperties", "propertyNames", "unevaluatedProperties":
		return e.applyToChildren(s, rule, s.instance.kind == '{')
	case "prefixItems", "items", "additionalItems", "unevaluatedItems":
		return e.applyToChildren(s, rule, s.instance.kind == '[')
	case "contains":
		return outcome{verdict: e.applyContains(s, rule)}
	case "required":
		return e.applyRequired(s, rule)
	case "dependencies", "dependentRequired", "dependentSchemas":
		return e.applyDependencies(s, rule)
	}
	return outcome{verdict: e.checkAssertion(rule, s.instance)}
}

// A verdictCounts counts the verdicts of alternatives.
type verdictCounts map[verdict]int

// checkRange tests whether the number of accepted alternatives is from low to high.
func (t verdictCounts) checkRange(low, high float64) verdict {
	fewest, most := float64(t[accepted]), float64(t[accepted]+t[undecided])
	switch {
	case most < low || fewest > high:
		return rejected
	case fewest >= low && most <= high:
		return accepted
	}
	return undecided
}

func (e *evaluator) applyCombination(s *scope, rule *node) outcome {
	if rule.kind != '[' || len(rule.children) == 0 {
		return outcome{verdict: e.skipKeyword()}
	}
	conjunction, counts := outcome{verdict: accepted}, verdictCounts{}
	for _, subschema := range rule.children {
		result := e.applyInPlace(s, subschema)
		conjunction.addOutcome(result)
		counts[result.verdict]++
	}
	switch rule.name {
	case "anyOf":
		return outcome{verdict: counts.checkRange(1, float64(len(rule.children)))}
	case "oneOf":
		return outcome{verdict: counts.checkRange(1, 1)}
	}
	return conjunction
}

func (e *evaluator) applyCondition(s *scope, rule *node) outcome {
	applyBranch := func(name string) outcome {
		if branch := s.schema.getMember(name); branch != nil {
			return e.applyInPlace(s, branch)
		}
		return outcome{verdict: accepted}
	}
	switch e.applyInPlace(s, rule).verdict {
	case accepted:
		return applyBranch("then")
	case rejected:
		return applyBranch("else")
	}
	return outcome{verdict: undecided}
}

// applyToChildren evaluates a keyword that assigns subschemas to properties or items.
func (e *evaluator) applyToChildren(s *scope, rule *node, isApplicable bool) outcome {
	result := outcome{verdict: accepted}
	if !isApplicable {
		return result
	}
	for _, child := range s.instance.children {
		if !e.spendSteps(1) {
			return outcome{verdict: e.skipKeyword()}
		}
		result.addOutcome(e.applyToChild(s, rule, child))
		if result.verdict == rejected {
			break
		}
	}
	return result
}

func (e *evaluator) applyToChild(s *scope, rule, child *node) outcome {
	switch rule.name {
	case "properties":
		return e.applyIfSelected(s, rule.getMember(child.name), child, accepted)
	case "patternProperties":
		result := outcome{verdict: accepted}
		for _, subschema := range rule.children {
			result.addOutcome(e.applyIfSelected(s, subschema, child, e.matchPattern(subschema.name, child.name)))
		}
		return result
	case "additionalProperties":
		isDeclared := toVerdict(s.schema.getMember("properties").getMember(child.name) != nil)
		for _, subschema := range s.schema.getMember("patternProperties").getChildren() {
			isDeclared = max(isDeclared, e.matchPattern(subschema.name, child.name))
		}
		return e.applyIfSelected(s, rule, child, negateVerdict(isDeclared))
	case "propertyNames":
		return outcome{verdict: e.evaluateSchema(rule, &node{kind: '"', raw: wire.EncodeString(child.name)}).verdict}
	case "unevaluatedProperties", "unevaluatedItems":
		isSelected := toVerdict(!s.evaluated[child])
		if s.mayEvaluateMore {
			isSelected = min(isSelected, undecided)
		}
		result := e.applyIfSelected(s, rule, child, isSelected)
		e.markEvaluated(s, child)
		return result
	}
	return e.applyToItem(s, rule, child)
}

// applyToItem evaluates prefixItems, additionalItems, and items in both its forms.
func (e *evaluator) applyToItem(s *scope, rule, item *node) outcome {
	isSelected := accepted
	switch {
	case rule.kind == '[' && rule.name != "additionalItems":
		if item.index >= len(rule.children) {
			return outcome{verdict: accepted}
		}
		rule = rule.children[item.index]
	case rule.name == "additionalItems":
		tuple := s.schema.getMember("items")
		isSelected = toVerdict(tuple.hasKind('[') && item.index >= len(tuple.children))
	case item.index < len(s.schema.getMember("prefixItems").getChildren()):
		isSelected = rejected
		if e.draft < draft2020 {
			isSelected = undecided
		}
	}
	return e.applyIfSelected(s, rule, item, isSelected)
}

// applyIfSelected applies subschema, which may be nil, to child unless isSelected is rejected.
func (e *evaluator) applyIfSelected(s *scope, subschema, child *node, isSelected verdict) outcome {
	if subschema == nil || isSelected == rejected {
		return outcome{verdict: accepted}
	}
	result := e.evaluateSchema(subschema, child).outcome
	if isSelected == undecided {
		s.mayEvaluateMore = true
		result.verdict = max(result.verdict, undecided)
	} else {
		e.markEvaluated(s, child)
	}
	return result
}

func (e *evaluator) applyContains(s *scope, rule *node) verdict {
	if s.instance.kind != '[' {
		return accepted
	}
	counts := verdictCounts{}
	for _, item := range s.instance.children {
		result := e.evaluateSchema(rule, item).verdict
		counts[result]++
		if result == accepted && e.draft == draft2020 {
			e.markEvaluated(s, item)
		} else if result != rejected {
			s.mayEvaluateMore = true
		}
	}
	itemCount := float64(len(s.instance.children))
	low, high := 1.0, itemCount
	if bound := s.schema.getMember("minContains"); bound.hasKind('0') {
		low = bound.getFloat()
	}
	if bound := s.schema.getMember("maxContains"); bound.hasKind('0') {
		high = bound.getFloat()
	}
	if e.draft < draft2019 { // which has neither bound
		return mergeVerdicts(counts.checkRange(low, high), counts.checkRange(1, itemCount))
	}
	return counts.checkRange(low, high)
}

func (e *evaluator) applyDependencies(s *scope, rule *node) outcome {
	result := outcome{verdict: accepted}
	for _, dependency := range rule.children {
		switch {
		case s.instance.getMember(dependency.name) == nil:
		case dependency.kind == '[':
			result.addOutcome(e.applyRequired(s, dependency))
		default:
			result.addOutcome(e.applyInPlace(s, dependency))
		}
	}
	return result
}

// applyRequired checks that the instance has each property that the array names lists.
func (e *evaluator) applyRequired(s *scope, names *node) outcome {
	result := outcome{accepted, violation{rule: names, instance: s.instance}}
	if s.instance.kind != '{' {
		return result
	}
	for _, name := range names.children {
		switch {
		case name.kind != '"' || !e.spendSteps(1):
			return outcome{verdict: e.skipKeyword()}
		case s.instance.getMember(name.getText()) != nil:
		case e.hasDefault(s.schema, name.getText()): // many servers insert defaults before they validate
			result.verdict = min(result.verdict, undecided)
		default:
			result.verdict = rejected
			result.violation.missing = append(result.violation.missing, name.getText())
		}
	}
	return result
}

// findBranchOwner returns the schema of which schema is an alternative or a conditional branch, or nil.
func findBranchOwner(schema *node) *node {
	switch parent := schema.parent; {
	case parent == nil:
		return nil
	case parent.kind == '[' && slices.Contains(combinatorKeywords, parent.name):
		return parent.parent
	case parent.getMember("if") != nil && (schema.name == "then" || schema.name == "else"):
		return parent
	}
	return nil
}

// hasDefault reports whether schema, or another that describes the same object, gives the property a default.
func (e *evaluator) hasDefault(schema *node, property string) bool {
	starts := []*node{schema}
	for owner := findBranchOwner(schema); owner != nil; owner = findBranchOwner(owner) {
		starts = append(starts, owner)
	}
	for _, object := range e.expandSchemas(starts...) {
		for _, part := range e.expandSchemas(object.getMember("properties").getMember(property)) {
			if part.getMember("default") != nil {
				return true
			}
		}
	}
	return false
}

// expandSchemas returns the schemas in queue, and those that they include by $ref and allOf.
func (e *evaluator) expandSchemas(queue ...*node) (schemas []*node) {
	visited := map[*node]bool{nil: true}
	for ; len(queue) > 0; queue = queue[1:] {
		if schema := queue[0]; !visited[schema] {
			visited[schema] = true
			schemas = append(schemas, schema)
			queue = append(queue, e.resolveReference(schema.getMember("$ref")))
			queue = append(queue, schema.getMember("allOf").getChildren()...)
		}
	}
	e.spendSteps(len(schemas))
	return schemas
}
