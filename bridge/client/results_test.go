package client_test

import (
	"context"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-connect/bridge/client"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestTextHelpersLoseNoData(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	newText := func(text string) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: text}} }
	for name, result := range map[string]mcp.CallToolResult{
		"summary":         {Content: newText("1 row"), StructuredContent: map[string][]string{"rows": {"a"}}},
		"search_files":    {Content: newText("No matches found")},
		"read_text_file":  {Content: newText("\uFFFD")},
		"read_media_file": {Content: []mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: []byte{0xff}}}},
	} {
		addTool(service, name, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &result, nil
		})
	}
	conn := connectService(t, newClient(t, client.Options{}), service)

	result, err := conn.CallTool(t.Context(), "summary", nil)
	harness.AssertNoError(t, err)
	assertPrinted(t, result.Text(), "1 row\n{\"rows\":[\"a\"]}")
	content, err := conn.ReadFile(t.Context(), "a.png")
	harness.AssertNoError(t, err)
	assertPrinted(t, content, "\xff")
	listing, err := conn.SearchFiles(t.Context(), ".", "nomatch*")
	harness.AssertNoError(t, err)
	assertPrinted(t, listing, "")
}
