package recovery

import (
	"regexp"
	"testing"
)

func readElement(values []string, index int) string { return values[index] }

func TestRecoverPanicReportsFunctionsAndLinesOnly(t *testing.T) {
	panics := make(chan Panic)
	SetHandler(func(recovered Panic) { panics <- recovered })
	go func() {
		defer RecoverPanic()
		readElement([]string{"secret"}, 7)
	}()
	recovered := <-panics
	if recovered.ValueType != "runtime.boundsError" || len(recovered.Stack) != 2 {
		t.Fatalf("recovered %+v, expected a runtime.boundsError with 2 frames", recovered)
	}
	if !regexp.MustCompile(`^\S+/recovery\.readElement \(recovery_test\.go:8\)$`).MatchString(recovered.Stack[0]) {
		t.Errorf("the innermost frame is %q, expected readElement and its line", recovered.Stack[0])
	}
}
