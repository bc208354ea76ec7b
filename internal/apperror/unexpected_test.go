package apperror

import (
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"testing"
)

func TestUnexpectedErrorReportsTypesAndStackOnly(t *testing.T) {
	t.Parallel()
	e := FromError(fmt.Errorf("secret: %w", &fs.PathError{Op: "open", Path: "/secret", Err: syscall.EINVAL}))
	const expected = "unexpected error of type *fmt.wrapError > *fs.PathError (open) > syscall.Errno (invalid argument)"
	if e.Message != expected {
		t.Errorf("message = %q, expected %q", e.Message, expected)
	}
	if len(e.Stack) == 0 || !strings.Contains(e.Stack[0], t.Name()+" (unexpected_test.go:") {
		t.Errorf("stack = %q, expected it to start in this test", e.Stack)
	}
}
