package apperror

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestGetCodeClassifiesErrors(t *testing.T) {
	t.Parallel()
	for expected, err := range map[Code]error{
		"":        nil,
		Busy:      fmt.Errorf("wrapped: %w", New(Busy, StageJournal, "busy").WithCause(context.Canceled)),
		Cancelled: fmt.Errorf("wrapped: %w", context.Canceled),
		Timeout:   context.DeadlineExceeded,
		Internal:  errors.New("unclassified"),
	} {
		if actual := GetCode(err); actual != expected {
			t.Errorf("%v has the code %q, expected %q", err, actual, expected)
		}
	}
}

func TestCauseIsUnwrappedButNeverPrinted(t *testing.T) {
	t.Parallel()
	cause := errors.New("token hunter2")
	for _, e := range []*Error{FromError(cause), New(Busy, StageJournal, "busy").WithCause(cause)} {
		document, err := json.Marshal(e)
		if shown := fmt.Sprintf("%v %+v %s", e, e, document); err != nil || strings.Contains(shown, "hunter2") {
			t.Errorf("shown as %s: %v", shown, err)
		}
		if !errors.Is(e, cause) || !errors.Is(e, e.Code) || errors.Is(e, Timeout) {
			t.Errorf("%v must match its cause and its own code only", e)
		}
	}
}

func TestSharedErrorIsNotChanged(t *testing.T) {
	t.Parallel()
	shared := New(Timeout, StageCall, "timed out")
	before := *shared
	derived := []*Error{shared.WithAction("wait"), shared.WithCause(context.Canceled), shared.WithUnknownOutcome()}
	if !reflect.DeepEqual(*shared, before) {
		t.Errorf("the shared error changed to %#v", shared)
	}
	if derived[0].Action != "wait" || derived[2].Outcome != OutcomeUnknown {
		t.Errorf("derived %#v and %#v", derived[0], derived[2])
	}
}
