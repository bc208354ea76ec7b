package e2e

import (
	"strings"
	"testing"
)

func TestCallReportsMediaTypeThatDiffersFromExtension(t *testing.T) {
	t.Parallel()
	home := newToolResultHome(t, map[string]string{
		"screenshot": `{"content":[{"type":"image","mimeType":"image/png","data":"AP8="}]}`,
		"photo":      `{"content":[{"type":"image","mimeType":"image/jpeg","data":"AP8="}]}`,
	})
	for _, test := range []struct {
		tool, path    string
		expectsNotice bool
	}{
		{tool: "screenshot", path: "a.jpg", expectsNotice: true},
		{tool: "screenshot", path: "b.PNG"},
		{tool: "photo", path: "c.jpg"},
	} {
		stderr := home.RunCommand("mcp-connect", "call", test.tool, "--out", test.path).AssertSuccess().Stderr
		if strings.Contains(stderr, "is image/") != test.expectsNotice {
			t.Errorf("%s: stderr is %q, expected a notice: %t", test.path, stderr, test.expectsNotice)
		}
	}
	stdout := home.RunCommand("mcp-connect", "call", "screenshot", "--out", "d.jpg", "--json").AssertSuccess().Stdout
	if !strings.Contains(stdout, `"mime_type":"image/png"`) {
		t.Errorf("stdout is %q, expected the mime_type image/png", stdout)
	}
}
