package calls

import (
	"context"

	"mcp-connect/internal/mcp/catalog"
	"mcp-connect/internal/mcp/wire"
)

// Arguments are the arguments of a tool or a prompt: Object or, if that is nil, Pairs.
type Arguments struct {
	Object wire.Raw
	// Pairs get their types from the schema.
	Pairs           []catalog.Pair
	SkipsValidation bool
	// SourceFiles are the paths that values were read from. The policy checks them too.
	SourceFiles []string
}

// buildObject returns the arguments as an object that schema does not reject. isValidated is
// false if validation was skipped or incomplete.
func (a Arguments) buildObject(
	ctx context.Context, schema *catalog.Schema,
) (object wire.Raw, isValidated bool, err error) {
	object = a.Object
	if object == nil {
		object, err = schema.BuildArguments(a.Pairs)
	}
	if err != nil || a.SkipsValidation {
		return object, false, err
	}
	if err := schema.CheckKeys(a.Pairs); err != nil {
		return nil, false, err
	}
	isValidated, err = schema.Validate(ctx, object)
	return object, isValidated, err
}
