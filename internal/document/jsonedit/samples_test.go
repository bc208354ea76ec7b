package jsonedit_test

import (
	"testing"

	"mcp-connect/internal/devtools/edittest"
	"mcp-connect/internal/document/jsonedit"
)

func TestSampleFilesRoundTrip(t *testing.T) {
	editor := edittest.Editor{
		GetValue: jsonedit.GetValue, SetValue: jsonedit.SetValue, DeleteValue: jsonedit.DeleteValue,
	}
	for _, parent := range []string{"mcpServers", "servers", "mcp"} {
		editor.CheckSamples(t, parent)
	}
}
