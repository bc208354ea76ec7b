package token

import (
	"context"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/apperror/recovery"
)

// runDetached runs operation in a goroutine, and returns its result or, as soon as ctx
// ends, ctx's cause. A token exchange cannot be cancelled, because its response has the
// only copy of the rotated token. It continues under Source.mu, which Source.Close waits for.
func runDetached[T any](ctx context.Context, operation func() (T, error)) (T, error) {
	var value T
	var err error
	done := make(chan struct{})
	go func() {
		defer recovery.RecoverPanic()
		value, err = operation()
		close(done)
	}()
	select {
	case <-done:
		if err == nil || ctx.Err() == nil {
			return value, err
		}
	case <-ctx.Done():
	}
	var zero T
	return zero, apperror.FromError(context.Cause(ctx)) // the cause distinguishes a timeout from a cancellation
}
