package apperror

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"mcp-connect/internal/apperror/recovery"
)

const reportBugAction = "report this as a bug, with this output and the command that you ran"

// FromPanic returns the Error for a recovered panic.
func FromPanic(recovered recovery.Panic) *Error {
	appErr := New(Internal, StageProcess, "internal error: a panic of type %s", recovered.ValueType).
		WithAction(reportBugAction)
	appErr.Stack = recovered.Stack
	return appErr
}

// newUnexpectedError returns the Error for an unclassified err, with the stack of FromError's
// caller.
func newUnexpectedError(err error) *Error {
	appErr := New(Internal, StageProcess, "unexpected error of type %s", describeChain(err)).
		WithAction(reportBugAction).WithCause(err)
	appErr.Stack = recovery.CaptureStack(2)
	return appErr
}

// describeChain lists the types in err's chain. It adds only texts that come from a
// fixed set: a file operation's name and an errno's description.
func describeChain(err error) string {
	var descriptions []string
	for ; err != nil; err = errors.Unwrap(err) {
		description := fmt.Sprintf("%T", err)
		switch cause := err.(type) { //nolint:errorlint // the loop visits each error of the chain
		case *fs.PathError:
			description += " (" + cause.Op + ")"
		case syscall.Errno:
			description += " (" + cause.Error() + ")"
		}
		descriptions = append(descriptions, description)
	}
	return strings.Join(descriptions, " > ")
}
