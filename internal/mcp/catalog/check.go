package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/wire"
	"mcp-connect/internal/platform/termtext"
)

// maxValidationTime bounds validation on a machine that is too slow to reach maxStepCount.
const maxValidationTime = 2 * time.Second

// Validate returns an error that names a field of arguments that the schema certainly rejects.
// It quotes no value, which may be secret. isComplete is false if the result depends on a keyword
// that could not be evaluated, or not within the budget and the deadline of ctx.
func (s *Schema) Validate(ctx context.Context, arguments wire.Raw) (isComplete bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxValidationTime)
	defer cancel()
	result, isComplete := s.evaluateArguments(ctx, arguments)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return false, apperror.FromError(ctx.Err())
	case result.verdict == rejected:
		return true, apperror.NewInvalidInput("%s", s.describeViolation(result.violation, "the arguments"))
	}
	return isComplete, s.checkSpelling(arguments)
}

func (s *Schema) evaluateArguments(ctx context.Context, arguments wire.Raw) (result outcome, isComplete bool) {
	root, schemaErr := s.getTree()
	instance, argumentsErr := parseTree(arguments)
	if schemaErr != nil || argumentsErr != nil || parseDraft(root) == unknownDraft {
		return outcome{verdict: undecided}, false
	}
	e := evaluator{
		ctx: ctx, source: s, root: root, draft: parseDraft(root),
		references: map[[2]*node]scope{}, canonicalForms: map[*node]string{},
		tracksEvaluated: bytes.Contains(s.raw, []byte("unevaluated")),
	}
	result = e.evaluateSchema(root, instance).outcome
	return result, result.verdict != undecided || !e.hasSkipped
}

// checkSpelling rejects dry_run for dryRun, unless the schema explicitly allows that name.
// Most servers would ignore it and perform the operation.
func (s *Schema) checkSpelling(arguments wire.Raw) error {
	given, _ := wire.ParseObject(arguments)
	for key := range given.All() {
		if slices.ContainsFunc(s.ListFields(), func(f Field) bool { return f.Name == key }) {
			continue
		}
		for _, f := range s.ListFields() {
			if normalizeFieldName(f.Name) == normalizeFieldName(key) && given.Get(f.Name) == nil &&
				!s.parseSubschema(s.raw).allowsProperty(key) {
				return apperror.NewInvalidInput("there is no field named %s", termtext.TruncateRunes(key, 100)).
					WithAction("spell it %s", termtext.TruncateRunes(f.Name, 100))
			}
		}
	}
	return nil
}

func normalizeFieldName(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", ""))
}

// describeViolation returns the message for v. rootName names the validated value.
func (s *Schema) describeViolation(v violation, rootName string) string {
	isFalseSchema := v.rule.kind == 'f'
	switch {
	case v.missing != nil:
		names := strings.Trim(fmt.Sprintf("%q", v.missing), "[]")
		return describeInstance(v.instance, rootName) + " must have " + termtext.TruncateRunes(names, 200)
	case isFalseSchema && v.instance.parent.hasKind('{'):
		return fmt.Sprintf("%s must not have %q", describeInstance(v.instance.parent, rootName),
			termtext.TruncateRunes(v.instance.name, 200))
	case isFalseSchema:
		return describeInstance(v.instance, rootName) + " must be omitted"
	case v.rule.name == "type":
		return describeInstance(v.instance, rootName) + " must be " + s.parseSubschema(v.rule.parent.raw).FormatLabel()
	}
	ruleText := termtext.TruncateRunes(string(v.rule.raw), 300)
	return describeInstance(v.instance, rootName) + " must meet " + v.rule.name + ": " + ruleText
}

func describeInstance(instance *node, rootName string) string {
	if instance.parent == nil {
		return rootName
	}
	return "the field " + termtext.TruncateRunes(instance.formatPath(), 200)
}

// Validate is Schema.Validate for one field of a form, which has no $ref.
func (f Field) Validate(ctx context.Context, value wire.Raw) error {
	schema := NewSchema(wire.NewObject("properties",
		wire.NewObject(f.Name, f.node.EncodeJSON()).EncodeJSON()).EncodeJSON())
	_, err := schema.Validate(ctx, wire.NewObject(f.Name, value).EncodeJSON())
	return err
}
