package catalog

import (
	"context"

	"mcp-connect/internal/mcp/wire"
)

// FindOutputViolation describes how the structuredContent of result certainly violates the tool's
// outputSchema, or returns "". It quotes no value. A result with isError need not match the schema.
func (t Tool) FindOutputViolation(ctx context.Context, result wire.Object) string {
	outputSchema := t.Get("outputSchema")
	if wire.IsAbsent(outputSchema) || result.IsTrue("isError") {
		return ""
	}
	content := result.Get("structuredContent")
	if content == nil {
		return "structuredContent is missing"
	}
	ctx, cancel := context.WithTimeout(ctx, maxValidationTime)
	defer cancel()
	schema := NewSchema(outputSchema)
	evaluation, _ := schema.evaluateArguments(ctx, content)
	if evaluation.verdict != rejected {
		return ""
	}
	return schema.describeViolation(evaluation.violation, "structuredContent")
}
