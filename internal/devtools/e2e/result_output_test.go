package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/harness"
)

// newToolResultHome returns a home whose server has a tool for each of results, by name.
func newToolResultHome(t *testing.T, results map[string]string) *harness.Home {
	t.Helper()
	var tools []string
	for name := range results {
		tools = append(tools, `{"name":"`+name+`","inputSchema":{"type":"object"}}`)
	}
	return newRelayHome(t, startHTTPPeer(t, httpScript{
		"tools/list": func(w httpExchange) { w.sendResult(`{"tools":[` + strings.Join(tools, ",") + `]}`) },
		"tools/call": func(w httpExchange) { w.sendResult(results[w.message.GetString("params.name")]) },
	}))
}

func assertOutput(t *testing.T, actual, expected string) {
	t.Helper()
	if actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestCallPrintsStructuredContentThatAddsToTheText(t *testing.T) {
	t.Parallel()
	home := newToolResultHome(t, map[string]string{
		"summary":   `{"content":[{"type":"text","text":"1 row"}],"structuredContent":{"rows":["a"]}}`,
		"duplicate": `{"content":[{"type":"text","text":"a"}],"structuredContent":{"result":"a"}}`,
	})
	assertOutput(t, home.RunCommand("mcp-connect", "call", "summary").AssertSuccess().Stdout,
		"1 row\n{\"rows\":[\"a\"]}\n")
	assertOutput(t, home.RunCommand("mcp-connect", "call", "duplicate").AssertSuccess().Stdout, "a\n")
}

func TestCallSavesAnImageInAnImageFile(t *testing.T) {
	t.Parallel()
	home := newToolResultHome(t, map[string]string{
		"screenshot": `{"content":[{"type":"text","text":"caption"},` +
			`{"type":"image","mimeType":"image/png","data":"AP8="}],` +
			`"structuredContent":{"width":2}}`,
		"describe": `{"content":[{"type":"text","text":"no image"}]}`,
	})
	stdout := home.RunCommand("mcp-connect", "call", "screenshot", "--out", "a.PNG").AssertSuccess().Stdout
	assertOutput(t, readFile(t, filepath.Join(home.Dir, "a.PNG")), "\x00\xff")
	assertContains(t, stdout, "caption\n{\"width\":2}\n")
	summary := home.RunCommand("mcp-connect", "call", "screenshot", "--out", "b.png", "--json").
		AssertSuccess().ParseStdout()
	assertFields(t, summary, "bytes=2", "remaining_result.structuredContent.width=2")

	assertContains(t, home.RunCommand("mcp-connect", "call", "describe", "--out", "c.png").AssertExitCode(1).Stdout,
		"no image")
	if _, err := os.Stat(filepath.Join(home.Dir, "c.png")); err == nil {
		t.Error("c.png was written, although the result has no image")
	}
}

func TestReadPrintsExactBytesOrFails(t *testing.T) {
	t.Parallel()
	const lossyText = `{"content":[{"type":"text","text":"\u0000\ufffd"}]}`
	command := []string{"mcp-connect", "read", "bin.dat", "--server", "peer"}
	home := newToolResultHome(t, map[string]string{
		"read_text_file":  lossyText,
		"read_media_file": `{"content":[{"type":"resource","resource":{"uri":"file:///bin.dat","blob":"AP8="}}]}`,
	})
	assertOutput(t, home.RunCommand(command...).AssertSuccess().Stdout, "\x00\xff")
	textOnlyHome := newToolResultHome(t, map[string]string{"read_text_file": lossyText})
	assertOutput(t, textOnlyHome.RunCommand(command...).AssertExitCode(1).Stdout, "")
}

func TestEmptyListingPrintsNothing(t *testing.T) {
	t.Parallel()
	home := newToolResultHome(t, map[string]string{
		"search_files":   `{"content":[{"type":"text","text":"No matches found"}]}`,
		"list_directory": `{"content":[{"type":"text","text":""}]}`,
	})
	assertOutput(t, home.RunCommand("mcp-connect", "search", "nomatch*", "--server", "peer").AssertSuccess().Stdout, "")
	assertOutput(t, home.RunCommand("mcp-connect", "ls", "--server", "peer").AssertSuccess().Stdout, "")
}
