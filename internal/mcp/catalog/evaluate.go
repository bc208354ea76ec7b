package catalog

// This file, applicators.go and assertions.go evaluate JSON Schema in three-valued logic.
// A validator library has only "valid" and "invalid", so a keyword that it skips under
// not, oneOf or if rejects valid arguments. It also cannot be cancelled.

import (
	"context"
	"strings"
)

// A verdict is ordered so that min is conjunction and max is disjunction.
type verdict int

const (
	rejected  verdict = iota
	undecided         // the server's validator may accept or reject
	accepted
)

func toVerdict(isAccepted bool) verdict {
	if isAccepted {
		return accepted
	}
	return rejected
}

func negateVerdict(v verdict) verdict { return accepted - v }

// mergeVerdicts combines two plausible interpretations of one keyword.
func mergeVerdicts(first, second verdict) verdict {
	if first != second {
		return undecided
	}
	return first
}

// A violation is the reason for a rejection.
type violation struct {
	rule     *node // the value of a keyword, or a false schema
	instance *node
	missing  []string // the absent properties, if rule requires some
}

// An outcome is the result of applying a schema or one keyword to an instance.
type outcome struct {
	verdict   verdict
	violation violation
}

// addOutcome makes o the conjunction of o and other.
func (o *outcome) addOutcome(other outcome) {
	if other.verdict < o.verdict {
		*o = other
	}
}

// A scope is the application of one schema to one instance.
type scope struct {
	outcome
	schema, instance *node
	// evaluated holds the children of instance that unevaluatedProperties and unevaluatedItems skip.
	evaluated map[*node]bool
	// mayEvaluateMore is set if the server's validator may count other children as evaluated.
	mayEvaluateMore bool
}

// The budget of one evaluation. A step is one keyword or subschema, or bytesPerStep of text.
const (
	maxStepCount = 2_000_000
	maxDepth     = 1000
	bytesPerStep = 64
)

// An evaluator holds the state of one Schema.Validate.
type evaluator struct {
	ctx    context.Context
	source *Schema
	root   *node
	draft  draft
	// references memoizes each $ref, which makes a recursive oneOf polynomial instead of exponential.
	references       map[[2]*node]scope
	canonicalForms   map[*node]string
	tracksEvaluated  bool
	stepCount, depth int
	// hasSkipped is set once a keyword is malformed, unsupported or beyond the budget.
	hasSkipped bool
}

// spendSteps reports whether the budget and the context allow count more steps.
func (e *evaluator) spendSteps(count int) bool {
	e.stepCount += count
	return e.stepCount <= maxStepCount && e.ctx.Err() == nil
}

func (e *evaluator) skipKeyword() verdict {
	e.hasSkipped = true
	return undecided
}

func (e *evaluator) evaluateSchema(schema, instance *node) scope {
	s := scope{verdict: accepted, schema: schema, instance: instance}
	switch {
	case !e.spendSteps(1) || e.depth >= maxDepth:
		s.verdict = e.skipKeyword()
	case schema.kind == 't':
	case schema.kind == 'f':
		s.outcome = outcome{rejected, violation{rule: schema, instance: instance}}
	case schema.kind != '{', schema.getMember("$schema") != nil && parseDraft(schema) != e.draft:
		s.verdict = e.skipKeyword()
	default:
		e.depth++
		e.evaluateKeywords(&s)
		e.depth--
	}
	// OpenAPI's nullable adds null to the accepted values.
	if s.verdict == rejected && instance.kind == 'n' && schema.getMember("nullable").hasKind('t') {
		s.verdict = undecided
	}
	return s
}

func (e *evaluator) evaluateKeywords(s *scope) {
	var deferred []*node // these depend on the annotations of all other keywords
	for _, rule := range s.schema.children {
		if strings.HasPrefix(rule.name, "unevaluated") {
			deferred = append(deferred, rule)
		} else {
			e.evaluateKeyword(s, rule)
		}
	}
	for _, rule := range deferred {
		e.evaluateKeyword(s, rule)
	}
}

func (e *evaluator) evaluateKeyword(s *scope, rule *node) {
	if s.verdict == rejected {
		return
	}
	if !e.spendSteps(1 + len(rule.children)) {
		s.verdict = e.skipKeyword()
		return
	}
	result := e.applyKeyword(s, rule)
	if result.verdict == rejected && e.mayIgnoreKeyword(rule) {
		result.verdict = undecided
	}
	if result.violation.rule == nil {
		result.violation = violation{rule: rule, instance: s.instance}
	}
	s.addOutcome(result)
}

// applyInPlace applies a subschema to the instance of s, and collects its annotations.
func (e *evaluator) applyInPlace(s *scope, subschema *node) outcome {
	return e.collectAnnotations(s, e.evaluateSchema(subschema, s.instance))
}

func (e *evaluator) collectAnnotations(s *scope, inner scope) outcome {
	switch {
	case inner.verdict == undecided, inner.verdict == accepted && !e.spendSteps(len(inner.evaluated)):
		s.mayEvaluateMore = true
	case inner.verdict == accepted:
		s.mayEvaluateMore = s.mayEvaluateMore || inner.mayEvaluateMore
		for child := range inner.evaluated {
			e.markEvaluated(s, child)
		}
	}
	return inner.outcome
}

func (e *evaluator) markEvaluated(s *scope, child *node) {
	if !e.tracksEvaluated {
		return
	}
	if s.evaluated == nil {
		s.evaluated = map[*node]bool{}
	}
	s.evaluated[child] = true
}

func (e *evaluator) applyReference(s *scope, rule *node) outcome {
	target := e.resolveReference(rule)
	if target == nil {
		s.mayEvaluateMore = true
		return outcome{verdict: e.skipKeyword()}
	}
	key := [2]*node{target, s.instance}
	inner, isMemoized := e.references[key]
	if !isMemoized {
		const stepsPerEntry = 10 // bounds the memory of e.references
		e.spendSteps(stepsPerEntry)
		e.references[key] = scope{verdict: undecided} // what a reference cycle finds
		inner = e.evaluateSchema(target, s.instance)
		e.references[key] = inner
	} else if inner.schema == nil {
		e.skipKeyword()
	}
	return e.collectAnnotations(s, inner)
}

// resolveReference returns the target of a $ref, or nil unless it is a JSON Pointer from the root.
func (e *evaluator) resolveReference(rule *node) *node {
	for schema := rule; schema != nil && schema != e.root; schema = schema.parent {
		if schema.getMember("$id").hasKind('"') || e.draft == draft4 && schema.getMember("id").hasKind('"') {
			return nil // the base URI is not that of the root
		}
	}
	return e.root.findReference(rule.getText())
}

// A draft is a version of JSON Schema.
type draft int

const (
	unknownDraft draft = iota
	draft4
	draft6
	draft7
	draft2019
	draft2020
)

// parseDraft reads $schema. MCP's default is 2020-12.
func parseDraft(schema *node) draft {
	if schema.getMember("$schema") == nil {
		return draft2020
	}
	_, path, _ := strings.Cut(schema.getMember("$schema").getText(), "://json-schema.org/")
	switch strings.TrimSuffix(path, "#") {
	case "draft-04/schema":
		return draft4
	case "draft-06/schema":
		return draft6
	case "draft-07/schema":
		return draft7
	case "draft/2019-09/schema":
		return draft2019
	case "draft/2020-12/schema", "schema":
		return draft2020
	}
	return unknownDraft
}

// mayIgnoreKeyword reports whether the schema's draft tells a validator to ignore rule.
// Many validators apply such a keyword regardless, so its violation is undecided.
func (e *evaluator) mayIgnoreKeyword(rule *node) bool {
	mayBeDraft7 := e.draft <= draft7 || e.root.getMember("$schema") == nil
	if mayBeDraft7 && rule.name != "$ref" && rule.parent.getMember("$ref") != nil {
		return true
	}
	switch rule.name {
	case "const", "contains", "propertyNames":
		return e.draft < draft6
	case "if":
		return e.draft < draft7
	case "dependentRequired", "dependentSchemas", "unevaluatedItems", "unevaluatedProperties":
		return e.draft < draft2019
	case "prefixItems":
		return e.draft < draft2020
	case "dependencies":
		return e.draft > draft7
	case "additionalItems":
		return e.draft > draft2019
	}
	return false
}
