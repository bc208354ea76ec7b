//nolint:staticcheck // roots, sampling and logging are deprecated, but the bridge must still relay them
package e2e

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/mcp/wire"
)

func runForEachEraPair(t *testing.T, test func(t *testing.T, agentEra, serverEra string)) {
	eras := []string{wire.LatestLegacyVersion, wire.ModernVersion}
	for _, agent := range eras {
		for _, server := range eras {
			t.Run(agent+" to "+server, func(t *testing.T) {
				t.Parallel()
				test(t, agent, server)
			})
		}
	}
}

func TestEraPairs(t *testing.T) {
	t.Parallel()
	runForEachEraPair(t, func(t *testing.T, agentEra, serverEra string) {
		for name, serve := range map[string]func(*eraServer, *testing.T) config.Entry{
			"http": (*eraServer).serveOverHTTP, "stdio": (*eraServer).serveOverStdio,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				pair := &eraPair{server: newEraServer(serverEra), era: agentEra, notifications: make(chan string, 1000)}
				pair.connectThroughBridge(t, serve(pair.server, t))
				t.Run("headers", pair.checkHeaders) // first, so that no list has shown the schema
				t.Run("capabilities", pair.checkCapabilities)
				t.Run("lists", pair.checkLists)
				t.Run("resources", pair.checkResources)
				t.Run("prompts", pair.checkPrompts)
				t.Run("logs and progress", pair.checkLogsAndProgress)
				t.Run("questions", pair.checkServerRequests)
				t.Run("cancellation", pair.checkCancellation)
				t.Run("subscriptions", pair.checkSubscriptions)
				t.Run("list changes", pair.checkListChanges)
			})
		}
	})
}

// An eraPair is an SDK client and an SDK server with the bridge in between.
type eraPair struct {
	*mcp.ClientSession
	ctx            context.Context
	era            string
	server         *eraServer
	mirrorsHeaders bool
	notifications  chan string // the client's notifications
}

func (p *eraPair) connectThroughBridge(t *testing.T, entry config.Entry) {
	client := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{
			RootsV2: &mcp.RootCapabilities{}, Experimental: map[string]any{"odd": map[string]any{}},
		},
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{
				Model: "test-model", Role: "assistant", Content: &mcp.TextContent{Text: "hi"},
			}, nil
		},
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "alice"}}, nil
		},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { p.notifications <- "tools" },
		PromptListChangedHandler: func(context.Context, *mcp.PromptListChangedRequest) {
			p.notifications <- "prompts"
		},
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) {
			p.notifications <- "resources"
		},
		ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) {
			p.notifications <- r.Params.URI
		},
		LoggingMessageHandler: func(_ context.Context, r *mcp.LoggingMessageRequest) {
			p.notifications <- fmt.Sprint(r.Params.Data)
		},
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			p.notifications <- fmt.Sprint("progress of ", r.Params.ProgressToken)
		},
	})
	client.AddRoots(&mcp.Root{URI: "file:///project"})

	bridge := newRelayHome(t, entry).NewCommand(relayCommand...)
	stderr := new(strings.Builder)
	bridge.Stderr = stderr
	ctx, cancel := context.WithTimeout(context.Background(), harness.WaitTimeout)
	t.Cleanup(cancel)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: bridge, TerminateDuration: harness.WaitTimeout},
		&mcp.ClientSessionOptions{ProtocolVersion: p.era})
	harness.AssertNoError(t, err)
	t.Cleanup(func() {
		if err := session.Close(); err != nil { // a data race, for example, causes a non-zero exit
			t.Errorf("the bridge ended with %v: %s", err, stderr)
		}
	})
	p.ClientSession = session
	p.ctx = ctx
	p.mirrorsHeaders = entry.URL != "" && p.server.version == wire.ModernVersion
	assertEqual(t, session.InitializeResult().ProtocolVersion, p.era)
}

func assertEqual(t *testing.T, actual, expected string) {
	t.Helper()
	if actual != expected {
		t.Fatalf("got %q, expected %q", actual, expected)
	}
}

func (p *eraPair) callTool(t *testing.T, params *mcp.CallToolParams) string {
	t.Helper()
	result, err := p.CallTool(p.ctx, params)
	harness.AssertNoError(t, err)
	var text strings.Builder
	for _, content := range result.Content {
		text.WriteString(content.(*mcp.TextContent).Text)
	}
	return text.String()
}

func (p *eraPair) checkHeaders(t *testing.T) {
	for region, header := range map[string]string{"eu": "eu", "世界": "=?base64?5LiW55WM?="} {
		if !p.mirrorsHeaders {
			header = ""
		}
		assertEqual(t,
			p.callTool(t, &mcp.CallToolParams{Name: "where", Arguments: map[string]string{"region": region}}), header)
	}
}

func (p *eraPair) checkCapabilities(t *testing.T) {
	assertEqual(t, p.callTool(t, &mcp.CallToolParams{Name: "client"}),
		p.server.version+" agent true true map[odd:map[]]")
}

func joinNames[T any](t *testing.T, items iter.Seq2[T, error], name func(T) string) string {
	t.Helper()
	var names []string
	for item, err := range items {
		harness.AssertNoError(t, err)
		names = append(names, name(item))
	}
	return strings.Join(names, " ")
}

func (p *eraPair) listToolNames(t *testing.T) string {
	return joinNames(t, p.Tools(p.ctx, nil), func(tool *mcp.Tool) string { return tool.Name })
}

func (p *eraPair) checkLists(t *testing.T) {
	assertEqual(t, p.listToolNames(t), "ask client report wait where") // on three pages
	assertEqual(t, joinNames(t, p.Prompts(p.ctx, nil), func(prompt *mcp.Prompt) string { return prompt.Name }), "greet")
	assertEqual(t, joinNames(t, p.Resources(p.ctx, nil), func(r *mcp.Resource) string { return r.Name }), "one")
	assertEqual(t,
		joinNames(t, p.ResourceTemplates(p.ctx, nil), func(r *mcp.ResourceTemplate) string { return r.Name }), "any")
}

func (p *eraPair) checkResources(t *testing.T) {
	for _, uri := range []string{testResourceURI, "test:///any/thing"} {
		result, err := p.ReadResource(p.ctx, &mcp.ReadResourceParams{URI: uri})
		harness.AssertNoError(t, err)
		assertEqual(t, result.Contents[0].Text, "at "+uri)
	}
	_, err := p.ReadResource(p.ctx, &mcp.ReadResourceParams{URI: "test:///none"})
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); !ok || refusal.Message != "Resource not found" {
		t.Errorf("reading a missing resource returned %v, expected Resource not found", err)
	}
}

func (p *eraPair) checkPrompts(t *testing.T) {
	completion, err := p.Complete(p.ctx, &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/prompt", Name: "greet"},
		Argument: mcp.CompleteParamsArgument{Name: "who", Value: "a"},
	})
	harness.AssertNoError(t, err)
	prompt, err := p.GetPrompt(p.ctx,
		&mcp.GetPromptParams{Name: "greet", Arguments: map[string]string{"who": completion.Completion.Values[0]}})
	harness.AssertNoError(t, err)
	assertEqual(t, prompt.Description, "hello alice")
}

func (p *eraPair) checkLogsAndProgress(t *testing.T) {
	meta := mcp.Meta{"progressToken": "mine"}
	if p.era == wire.ModernVersion {
		meta[mcp.MetaKeyLogLevel] = "warning"
	} else {
		harness.AssertNoError(t, p.SetLoggingLevel(p.ctx, &mcp.SetLoggingLevelParams{Level: "warning"}))
	}
	p.callTool(t, &mcp.CallToolParams{Name: "report", Meta: meta})
	assertEqual(t, receiveWithTimeout(t, p.notifications, "the log"), "error message")
	assertEqual(t, receiveWithTimeout(t, p.notifications, "progress"), "progress of mine")
}

func (p *eraPair) checkServerRequests(t *testing.T) {
	assertEqual(t, p.callTool(t, &mcp.CallToolParams{Name: "ask"}), "file:///project alice test-model")
}

func (p *eraPair) checkCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	go func() { _, _ = p.CallTool(ctx, &mcp.CallToolParams{Name: "wait"}) }()
	assertEqual(t, receiveWithTimeout(t, p.server.events, "the call"), "waiting")
	cancel()
	assertEqual(t, receiveWithTimeout(t, p.server.events, "its cancellation"), "cancelled")
}

// triggerNotification repeats change until the client receives notification, because the client
// cannot detect when its streams are open.
func (p *eraPair) triggerNotification(t *testing.T, notification string, change func()) {
	t.Helper()
	harness.WaitUntil(t, "the notification "+notification, func() bool {
		change()
		for again := time.After(100 * time.Millisecond); ; {
			select {
			case received := <-p.notifications:
				if received == notification {
					return true
				}
			case <-again:
				return false
			}
		}
	})
}

func (p *eraPair) checkSubscriptions(t *testing.T) {
	harness.AssertNoError(t, p.Subscribe(p.ctx, &mcp.SubscribeParams{URI: testResourceURI}))
	assertEqual(t, receiveWithTimeout(t, p.server.events, "the subscription"), "subscribed")
	p.triggerNotification(t, testResourceURI, func() {
		harness.AssertNoError(t,
			p.server.ResourceUpdated(p.ctx, &mcp.ResourceUpdatedNotificationParams{URI: testResourceURI}))
	})
	harness.AssertNoError(t, p.Unsubscribe(p.ctx, &mcp.UnsubscribeParams{URI: testResourceURI}))
	assertEqual(t, receiveWithTimeout(t, p.server.events, "its end"), "unsubscribed")
}

func (p *eraPair) checkListChanges(t *testing.T) {
	p.triggerNotification(t, "tools", func() { p.server.addTool("zoom", handleClientTool) })
	assertEqual(t, p.listToolNames(t), "ask client report wait where zoom")
	p.triggerNotification(t, "prompts", func() { p.server.AddPrompt(&mcp.Prompt{Name: "new"}, handleGreetPrompt) })
	p.triggerNotification(t, "resources", func() {
		p.server.AddResource(&mcp.Resource{Name: "new", URI: "test:///new"}, handleReadResource)
	})
}
