package demo

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/harness"
)

func TestDemoCompletes(t *testing.T) {
	t.Parallel()
	var output strings.Builder
	if err := Run(&output); err != nil || !strings.HasSuffix(output.String(), "Every step worked.\n") {
		t.Fatalf("Run returned %v, with output:\n%s", err, &output)
	}
}

func TestFailedCommandStopsTheDemoAndCleansUp(t *testing.T) {
	t.Parallel()
	var home *harness.Home
	err := runWithCleanup(io.Discard, func(r *runner) {
		home = harness.New(r)
		r.runCommand(home, "mcp-connect", "--no-such-flag")
		t.Error("the demo continued after a failed command")
	})
	if err == nil || !strings.Contains(err.Error(), "exit 2") {
		t.Fatalf("error is %v, expected the command's exit code 2", err)
	}
	if _, err := os.Stat(home.Dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the temporary home was not removed: %v", err)
	}
}
