package batchfile

import (
	"os"
	"strings"
	"testing"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/mcp/wire"
)

func newResult(line int) Result {
	return Result{Line: line, Tool: "a", Response: wire.NewObject("content", wire.Raw("[]"))}
}

// completeResults adds the results that the file lacks of lines 1 and 2, and returns its text.
func completeResults(t *testing.T, text string) string {
	t.Helper()
	r, err := ReadResults(writeFixture(t, text))
	harness.AssertNoError(t, err)
	harness.AssertNoError(t, r.Open())
	defer r.Close()
	for _, line := range []int{1, 2} {
		if !r.HasResult(line) {
			harness.AssertNoError(t, r.AppendResult(newResult(line)))
		}
	}
	actual, err := os.ReadFile(r.Path)
	harness.AssertNoError(t, err)
	return string(actual)
}

func TestResultsTruncatedAtAnyOffsetAreRecovered(t *testing.T) {
	t.Parallel()
	complete := string(newResult(1).encodeLine()) + string(newResult(2).encodeLine())
	for offset := range len(complete) + 1 {
		if actual := completeResults(t, complete[:offset]); actual != complete {
			t.Fatalf("truncated at %d, it becomes %q", offset, actual)
		}
	}
	actual := completeResults(t, complete[:len(complete)/2]+"\x00\x00\x00"+complete[len(complete)-9:])
	if actual != complete {
		t.Errorf("with a hole, it becomes %q", actual)
	}
}

func TestUnrecognizedResultLinesAreRejected(t *testing.T) {
	t.Parallel()
	first := string(newResult(1).encodeLine())
	for _, second := range []string{
		first, "my notes\n", `{"line":-2,"status":"ok"}` + "\n", `{"line":2,"status":"fine"}` + "\n",
	} {
		if _, err := ReadResults(writeFixture(t, first+second)); apperror.GetCode(err) != apperror.RunRefused ||
			!strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q: error = %v", second, err)
		}
	}
}

func FuzzScanResults(f *testing.F) {
	f.Add(
		string(newResult(1).encodeLine()) + "\r\n" + string(NewInterruptedResult(Call{Line: 9}).encodeLine()) + `{"li`,
	)
	f.Fuzz(func(t *testing.T, text string) {
		var original, recovered Results
		if original.scanLines(strings.NewReader(text)) != nil {
			return
		}
		harness.AssertNoError(t, recovered.scanLines(strings.NewReader(text[:original.size])))
		if recovered.size != original.size || recovered.counts != original.counts {
			t.Fatalf("recovery turns %+v into %+v", original.counts, recovered.counts)
		}
	})
}
