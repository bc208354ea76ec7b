package mockserver

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ListToolNames returns the names of the service's tools, in the order it lists them.
func ListToolNames() []string { return []string{"add", "echo", "fail", "get_account_balance", "slow"} }

// CountToolCalls returns the number of calls of tool that have started.
func (s *Service) CountToolCalls(tool string) int { return s.toolCalls.getCount(tool) }

func (s *Service) newMCPServer() *mcp.Server {
	server := mcp.NewServer(
		&mcp.Implementation{Name: "test-service", Version: "1.0.0"},
		&mcp.ServerOptions{Instructions: "A service for tests.", PageSize: s.opts.PageSize},
	)
	mcp.AddTool(server, &mcp.Tool{Name: "add", Description: "Add two numbers."}, handleAdd)
	mcp.AddTool(server, &mcp.Tool{Name: "echo", Description: "Repeat a text."}, handleEcho)
	mcp.AddTool(server, &mcp.Tool{Name: "fail", Description: "Always fail."}, handleFail)
	mcp.AddTool(server, &mcp.Tool{Name: "get_account_balance", Description: "Show the account's balance."},
		handleBalance)
	mcp.AddTool(server, &mcp.Tool{Name: "slow", Description: "Take time and report progress."}, handleSlow)
	server.AddReceivingMiddleware(s.recordToolCalls)
	return server
}

func (s *Service) recordToolCalls(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if call, ok := req.(*mcp.CallToolRequest); ok && call.Params != nil {
			s.toolCalls.incrementCounts(call.Params.Name)
		}
		return next(ctx, method, req)
	}
}

type addInput struct {
	A float64 `json:"a"`
	B float64 `json:"b"`
}

func handleAdd(_ context.Context, _ *mcp.CallToolRequest, input addInput) (*mcp.CallToolResult, any, error) {
	return newTextResult(strconv.FormatFloat(input.A+input.B, 'f', -1, 64)), nil, nil
}

type echoInput struct {
	Text string `json:"text"`
}

func handleEcho(_ context.Context, _ *mcp.CallToolRequest, input echoInput) (*mcp.CallToolResult, any, error) {
	return newTextResult(input.Text), nil, nil
}

func handleFail(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
	return nil, nil, errors.New("this tool always fails")
}

type balanceOutput struct {
	Balance int    `json:"balance"`
	Unit    string `json:"unit"`
}

func handleBalance(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, balanceOutput, error) {
	return nil, balanceOutput{Balance: 4200, Unit: "credits"}, nil
}

type slowInput struct {
	Steps        int `json:"steps" jsonschema:"how many times to report progress"`
	Milliseconds int `json:"ms" jsonschema:"how long each step takes"`
}

func handleSlow(ctx context.Context, req *mcp.CallToolRequest, input slowInput) (*mcp.CallToolResult, any, error) {
	for step := range input.Steps {
		select {
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-time.After(time.Duration(input.Milliseconds) * time.Millisecond):
		}
		if token := req.Params.GetProgressToken(); token != nil {
			// The call continues even if the client has disconnected.
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: float64(step + 1), Total: float64(input.Steps),
			})
		}
	}
	return newTextResult("done"), nil, nil
}

func newTextResult(s string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: s}}}
}
