//nolint:staticcheck // roots, sampling and logging are deprecated, but the bridge must still relay them
package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-connect/internal/config"
	"mcp-connect/internal/mcp/wire"
)

// An eraServer is an SDK server that supports one protocol version, and uses every feature.
type eraServer struct {
	*mcp.Server
	version string
	events  chan string // state changes of the tool "wait" and of subscriptions
}

const testResourceURI = "test:///one"

func newEraServer(version string) *eraServer {
	s := &eraServer{version: version, events: make(chan string, 16)}
	s.Server = mcp.NewServer(&mcp.Implementation{Name: "era", Version: "1"}, &mcp.ServerOptions{
		SupportedProtocolVersions: []string{version},
		PageSize:                  2,
		SubscribeHandler: func(context.Context, *mcp.SubscribeRequest) error {
			s.events <- "subscribed"
			return nil
		},
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error {
			s.events <- "unsubscribed"
			return nil
		},
		CompletionHandler: func(_ context.Context, req *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{
				Completion: mcp.CompletionResultDetails{Values: []string{req.Params.Argument.Value + "lice"}},
			}, nil
		},
	})
	s.AddResource(&mcp.Resource{Name: "one", URI: testResourceURI}, handleReadResource)
	s.AddResourceTemplate(&mcp.ResourceTemplate{Name: "any", URITemplate: "test:///any/{name}"}, handleReadResource)
	s.AddPrompt(&mcp.Prompt{Name: "greet"}, handleGreetPrompt)
	s.addTool("ask", handleAskTool)
	s.addTool("client", handleClientTool)
	s.addTool("report", handleReportTool)
	s.addTool("wait", s.handleWaitTool)
	s.AddTool(&mcp.Tool{
		Name: "where",
		InputSchema: json.RawMessage(`{"type":"object",` +
			`"properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`),
	}, handleWhereTool)
	return s
}

func (s *eraServer) addTool(name string, handler mcp.ToolHandler) {
	s.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, handler)
}

func (s *eraServer) newHTTPHandler() http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.Server },
		&mcp.StreamableHTTPOptions{Stateless: s.version == wire.ModernVersion, PropagateRequestCancellation: true})
}

func (s *eraServer) serveOverHTTP(t *testing.T) config.Entry {
	return startHTTPPeer(t, s.newHTTPHandler())
}

func (s *eraServer) serveOverStdio(t *testing.T) config.Entry {
	peer := newStdioPeer(t)
	go func() {
		for {
			conn, err := peer.listener.Accept()
			if err != nil {
				return
			}
			go func() { _ = s.Run(t.Context(), &mcp.IOTransport{Reader: conn, Writer: conn}) }()
		}
	}()
	return peer.entry
}

func newTextResult(format string, args ...any) (*mcp.CallToolResult, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprintf(format, args...)}}}, nil
}

func handleReadResource(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	return &mcp.ReadResourceResult{
		Contents: []*mcp.ResourceContents{{URI: req.Params.URI, Text: "at " + req.Params.URI}},
	}, nil
}

func handleGreetPrompt(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	return &mcp.GetPromptResult{
		Description: "hello " + req.Params.Arguments["who"], Messages: []*mcp.PromptMessage{},
	}, nil
}

// handleAskTool returns two input requests at once and then a third. In a legacy session the SDK
// sends them as requests.
func handleAskTool(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	inputResponses := req.Params.InputResponses
	if len(inputResponses) == 0 {
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{
			"roots": &mcp.ListRootsParams{},
			"name": &mcp.ElicitParams{
				Message:         "who",
				RequestedSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`),
			},
		}}, nil
	}
	if sample, ok := inputResponses["sample"].(*mcp.CreateMessageWithToolsResult); ok {
		return newTextResult("%s %s", req.Params.RequestState, sample.Model)
	}
	roots, _ := inputResponses["roots"].(*mcp.ListRootsResult)
	name, _ := inputResponses["name"].(*mcp.ElicitResult)
	if roots == nil || name == nil || len(roots.Roots) == 0 {
		return nil, errors.New("an input response is missing")
	}
	return &mcp.CallToolResult{
		RequestState: fmt.Sprint(roots.Roots[0].URI, " ", name.Content["name"]),
		InputRequests: mcp.InputRequestMap{"sample": &mcp.CreateMessageParams{
			MaxTokens: 1, Messages: []*mcp.SamplingMessage{{Role: "user", Content: &mcp.TextContent{Text: "hi"}}},
		}},
	}, nil
}

func handleClientTool(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	capabilities := req.ClientCapabilities()
	return newTextResult("%s %s %t %t %v", req.ProtocolVersion(), req.ClientInfo().Name, capabilities.Sampling != nil,
		capabilities.Elicitation != nil, capabilities.Experimental)
}

func handleReportTool(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{}}, errors.Join(
		req.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "debug", Data: "debug message"}),
		req.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "error", Data: "error message"}),
		req.Session.NotifyProgress(ctx,
			&mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Progress: 1}),
	)
}

func handleWhereTool(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	var header string
	if req.Extra != nil {
		header = req.Extra.Header.Get("Mcp-Param-Region")
	}
	result, err := newTextResult("%s", header)
	result.StructuredContent = req.Params.Arguments
	return result, err
}

func (s *eraServer) handleWaitTool(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	s.events <- "waiting"
	<-ctx.Done()
	s.events <- "cancelled"
	return nil, ctx.Err()
}
