package calls

import (
	"context"

	"mcp-connect/internal/mcp/wire"
)

// A FileResponse is the outcome of ReadFile.
type FileResponse struct {
	// Result is the result of the server's read tool.
	Result wire.ToolResult
	// Content is the exact bytes of the file, if they were requested.
	Content string
}

// ReadFile reads path through a filesystem server. With decodesContent it also returns the exact
// bytes, which can take a second call, and returns a tool error as an error.
func (c *Caller) ReadFile(ctx context.Context, path string, decodesContent bool) (response FileResponse, err error) {
	request, err := c.client.NewReadFileRequest(ctx, path)
	if err != nil {
		return response, err
	}
	response.Result, err = c.callFileTool(ctx, request)
	if err != nil || !decodesContent {
		return response, err
	}
	callTool := func(request *wire.Message) (wire.ToolResult, error) { return c.callFileTool(ctx, request) }
	response.Content, err = c.client.GetFileBytes(ctx, path, response.Result, callTool)
	return response, err
}

// ListDirectory lists path through a filesystem server.
func (c *Caller) ListDirectory(ctx context.Context, path string) (wire.ToolResult, error) {
	request, err := c.client.NewListDirectoryRequest(ctx, path)
	if err != nil {
		return wire.ToolResult{}, err
	}
	return c.callFileTool(ctx, request)
}

// SearchFiles finds the files under path that match pattern, through a filesystem server.
func (c *Caller) SearchFiles(ctx context.Context, path, pattern string) (wire.ToolResult, error) {
	request, err := c.client.NewSearchFilesRequest(ctx, path, pattern)
	if err != nil {
		return wire.ToolResult{}, err
	}
	return c.callFileTool(ctx, request)
}

func (c *Caller) callFileTool(ctx context.Context, request *wire.Message) (wire.ToolResult, error) {
	fields, err := c.sendRequest(ctx, request, nil)
	return wire.ParseToolResult(fields), err
}
