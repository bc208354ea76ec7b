package client_test

import (
	"context"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-connect/bridge/client"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestSearchFilesMatchesABareGlobAtAnyDepth(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	addTool(service, "search_files", func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(req.Params.Arguments)}}}, nil
	})
	conn := connectService(t, newClient(t, client.Options{}), service)
	for pattern, expected := range map[string]string{"*.go": "**/*.go", "cmd/*.go": "cmd/*.go"} {
		arguments, err := conn.SearchFiles(t.Context(), "/src", pattern)
		harness.AssertNoError(t, err)
		assertPrinted(t, arguments, `{"path":"/src","pattern":"`+expected+`"}`)
	}
}

func TestPromptsReturnsTheServersPrompts(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	service.GetMCPServer().AddPrompt(&mcp.Prompt{Name: "review", Arguments: []*mcp.PromptArgument{{Name: "file"}}}, nil)
	prompts, err := connectService(t, newClient(t, client.Options{}), service).Prompts(t.Context())
	harness.AssertNoError(t, err)
	for _, prompt := range prompts {
		if prompt.Name == "review" {
			assertPrinted(t, prompt.Arguments[0].Name, "file")
			assertPrinted(t, harness.JSON(prompt.Raw).GetString("arguments.0.name"), "file")
			return
		}
	}
	t.Errorf("no prompt is named review in %v", prompts)
}
