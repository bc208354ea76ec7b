package batchfile

import (
	"cmp"
	"context"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/wire"
)

// CheckIDs returns an error if two calls have the same id. The ids 1 and "1" are equal.
func (in *Input) CheckIDs(ctx context.Context) error {
	lineByID := map[string]int{}
	for call, err := range in.ReadCalls() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if call.ID == nil {
			continue
		}
		id := cmp.Or(wire.DecodeString(call.ID), string(call.ID))
		if firstLine, isDuplicate := lineByID[id]; isDuplicate {
			return in.NewLineError(call.Line, apperror.NewInvalidInput("line %d has the same id", firstLine).
				WithAction("give each call a unique id"))
		}
		lineByID[id] = call.Line
	}
	return nil
}
