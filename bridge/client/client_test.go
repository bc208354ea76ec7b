package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-connect/bridge/client"
	"mcp-connect/internal/auth/credentials"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestMain(m *testing.M) {
	exitOnError(os.Setenv(credentials.StoreVariable, "file"))
	os.Exit(m.Run())
}

// newClient returns a Client, in a temporary home unless opts has one.
func newClient(t *testing.T, opts client.Options) *client.Client {
	t.Helper()
	if opts.Home == "" {
		opts.Home = t.TempDir()
	}
	c, err := client.New(opts)
	harness.AssertNoError(t, err)
	t.Cleanup(func() { harness.AssertNoError(t, c.Close()) })
	return c
}

func connectService(t *testing.T, c *client.Client, service *mockserver.Service) *client.Conn {
	t.Helper()
	conn, err := c.ConnectTo(t.Context(), client.Server{Name: "docs", URL: service.GetURL()})
	harness.AssertNoError(t, err)
	return conn
}

func writeConfig(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.json")
	harness.AssertNoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func assertPrinted(t *testing.T, actual any, expected string) {
	t.Helper()
	if text := fmt.Sprint(actual); text != expected {
		t.Errorf("actual %s, expected %s", text, expected)
	}
}

func assertError(t *testing.T, err error, code client.Code) client.Error {
	t.Helper()
	failure, ok := errors.AsType[*client.Error](fmt.Errorf("wrapped: %w", err))
	if !ok || !errors.Is(err, code) || errors.Is(err, client.ErrInternal) ||
		failure.Stage == "" || failure.Action == "" {
		t.Fatalf("actual %#v, expected %s", err, code)
	}
	return *failure
}

func addTool(service *mockserver.Service, name string, handler mcp.ToolHandler) {
	service.GetMCPServer().AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, handler)
}

func TestConnectReportsErrorCodes(t *testing.T) {
	t.Parallel()
	c, protected := newClient(t, client.Options{}), harness.StartMockServer(t, mockserver.Options{RequireLogin: true})
	_, err := c.Connect(t.Context(), "nobody")
	assertError(t, err, client.ErrNotFound)
	for code, server := range map[client.Code]client.Server{
		client.ErrConfigInvalid:        {URL: protected.GetURL()},
		client.ErrUnsupportedTransport: {Name: "a", URL: protected.GetURL(), Type: "websocket"},
		client.ErrLoginRequired:        {Name: "a", URL: protected.GetURL()},
		client.ErrRuntimeUnavailable:   {Name: "a", Command: filepath.Join(t.TempDir(), "missing")},
	} {
		_, err := c.ConnectTo(t.Context(), server)
		if failure := assertError(t, err, code); (failure.Details != nil) != (code == client.ErrRuntimeUnavailable) {
			t.Errorf("%s has the details %s", code, failure.Details)
		}
	}
	_, err = client.New(client.Options{Home: t.TempDir(), Policy: client.Policy{BlockedPatterns: []string{"no colon"}}})
	assertError(t, err, client.ErrConfigInvalid)
}

func TestRequestsReportErrorCodes(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	conn := connectService(t, newClient(t, client.Options{}), service)

	result, err := conn.CallTool(t.Context(), "fail", nil)
	assertPrinted(t, string(assertError(t, err, client.ErrToolFailed).Details), string(result.Raw))
	_, err = conn.ReadResource(t.Context(), "test:///missing")
	details := assertError(t, err, client.ErrResourceFailed).Details
	assertPrinted(t, harness.JSON(details).GetString("data.uri"), "test:///missing")
	if _, ok := errors.AsType[*jsonrpc.Error](err); !ok {
		t.Errorf("no JSON-RPC error in %v", err)
	}
	for _, arguments := range []any{"text", []int{1}, func() {}, json.RawMessage("{")} {
		_, err = conn.CallTool(t.Context(), "echo", arguments)
		assertError(t, err, client.ErrConfigInvalid)
	}
	_, err = conn.ReadFile(t.Context(), "notes.txt")
	assertError(t, err, client.ErrConfigInvalid)

	service.DropResponses("tools/call", 1)
	_, err = conn.CallTool(t.Context(), "add", map[string]int{"a": 1, "b": 2})
	assertPrinted(t, assertError(t, err, client.ErrRemoteUnavailable).MayHaveRun, "true")
	assertPrinted(t, service.CountToolCalls("add"), "1")
}

func TestResponseIsPreservedExactly(t *testing.T) {
	t.Parallel()
	const (
		schema   = `{"type":"object","maxProperties":9007199254740993}`
		response = `{"z":1,"content":[{"type":"hologram"},{"type":"text","text":"hi"}],` +
			`"structuredContent":{"n":9007199254740993}}`
	)
	service := harness.StartMockServer(t, mockserver.Options{})
	service.GetMCPServer().AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			results := map[string]string{
				"tools/call": response,
				"tools/list": `{"tools":[{"name":"odd","inputSchema":` + schema + `,"x":1}]}`,
			}
			if raw, ok := results[method]; ok {
				return &rawResult{text: raw}, nil
			}
			return next(ctx, method, req)
		}
	})
	conn := connectService(t, newClient(t, client.Options{}), service)

	tools, err := conn.Tools(t.Context())
	harness.AssertNoError(t, err)
	extension := harness.JSON(tools[0].Raw).GetString("x")
	assertPrinted(t, fmt.Sprintf("%s %s %s", tools[0].Name, tools[0].InputSchema, extension), "odd "+schema+" 1")
	result, err := conn.CallTool(t.Context(), "odd", nil)
	harness.AssertNoError(t, err)
	assertPrinted(t, fmt.Sprintf("%d %s %s %s", len(result.Content), result.Text(), result.Structured, result.Raw),
		"1 hi\n"+`{"n":9007199254740993} {"n":9007199254740993} `+response)
}

type rawResult struct {
	mcp.ResultBase
	text string
}

func (r *rawResult) MarshalJSON() ([]byte, error) { return []byte(r.text), nil }

func TestClientNameElicitationAndProgress(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	addTool(service, "greet", func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		response, err := req.Session.Elicit(ctx, &mcp.ElicitParams{
			Message:         "who",
			RequestedSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`),
		})
		if err != nil {
			return nil, err
		}
		text := fmt.Sprint(req.ClientInfo().Name, ": ", response.Content["name"])
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	})
	elicit := func(_ context.Context, p *mcp.ElicitParams) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": p.Message + "ever"}}, nil
	}
	conn := connectService(t, newClient(t, client.Options{Name: "my-client", Elicit: elicit}), service)

	result, err := conn.CallTool(t.Context(), "greet", nil)
	harness.AssertNoError(t, err)
	assertPrinted(t, result.Text(), "my-client: whoever")
	var reports []client.Progress
	_, err = conn.CallTool(t.Context(), "slow", map[string]int{"steps": 2, "ms": 0},
		client.OnProgress(func(p client.Progress) { reports = append(reports, p) }))
	harness.AssertNoError(t, err)
	assertPrinted(t, reports, "[{1 2 } {2 2 }]")
}

func TestCancelAndCloseReachTheServer(t *testing.T) {
	t.Parallel()
	service, stages := harness.StartMockServer(t, mockserver.Options{}), make(chan struct{})
	addTool(service, "wait", func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		stages <- struct{}{}
		<-ctx.Done()
		stages <- struct{}{}
		return nil, ctx.Err()
	})
	c := newClient(t, client.Options{})
	conn, other := connectService(t, c, service), connectService(t, c, service)
	interrupt := func(ctx context.Context, stop func()) {
		var stopping sync.WaitGroup
		stopping.Go(func() { <-stages; stop() })
		stopping.Go(func() {
			_, err := conn.CallTool(ctx, "wait", nil)
			if !errors.Is(err, context.Canceled) || !errors.Is(err, client.ErrCancelled) {
				t.Errorf("actual %v", err)
			}
			<-stages
		})
		stopping.Wait()
	}
	interrupt(context.WithCancel(t.Context()))
	interrupt(t.Context(), conn.Close)

	_, err := conn.CallTool(t.Context(), "wait", nil)
	assertError(t, err, client.ErrConnectionFailed)
	_, err = other.Tools(t.Context())
	harness.AssertNoError(t, err)
	harness.AssertNoError(t, c.Close())
	_, err = other.Tools(t.Context())
	assertError(t, err, client.ErrConnectionFailed)
	_, err = c.Connect(t.Context(), service.GetURL())
	assertError(t, err, client.ErrConnectionFailed)
	assertPrinted(t, listAuditOutcomes(t, c, "tool_call"), "[wait unknown wait unknown]")
}

func listAuditOutcomes(t *testing.T, c *client.Client, action string) (outcomes []string) {
	t.Helper()
	records, err := c.Audit(t.Context(), client.AuditFilter{Server: "docs"})
	harness.AssertNoError(t, err)
	for _, r := range records {
		if r.Action == action {
			outcomes = append(outcomes, r.Name+" "+r.Outcome)
		}
	}
	return outcomes
}

func TestEventsReportAReconnect(t *testing.T) {
	t.Parallel()
	service, events := harness.StartMockServer(t, mockserver.Options{}), make(chan string, 10)
	recordEvent := func(e client.Event) { events <- fmt.Sprint(e.Kind, " ", e.Err == nil) }
	conn := connectService(t, newClient(t, client.Options{OnEvent: recordEvent}), service)
	harness.AssertNoError(t, service.Restart())
	_, err := conn.Tools(t.Context())
	harness.AssertNoError(t, err)
	_, _ = conn.ReadResource(t.Context(), "test:///missing")
	conn.Close()
	close(events)
	var seen []string
	for event := range events {
		seen = append(seen, event)
	}
	assertPrinted(t, strings.Join(seen, ", "),
		"connected true, disconnected false, connected true, resource_read false, disconnected true")
}

func TestConcurrentUse(t *testing.T) {
	t.Parallel()
	service, c := harness.StartMockServer(t, mockserver.Options{JSONResponse: true}), newClient(t, client.Options{})
	shared := connectService(t, c, service)
	var users sync.WaitGroup
	for user := range 8 {
		users.Go(func() {
			own, err := c.ConnectTo(t.Context(), client.Server{Name: "docs", URL: service.GetURL()})
			if err != nil {
				t.Error(err)
				return
			}
			defer own.Close()
			for i, conn := range []*client.Conn{shared, own, shared, own} {
				sum, err := conn.CallTool(t.Context(), "add", map[string]int{"a": user, "b": i})
				if err != nil || sum.Text() != fmt.Sprint(user+i) {
					t.Errorf("%d + %d is %v, %v", user, i, sum, err)
				}
			}
		})
	}
	users.Wait()
	assertPrinted(t, len(listAuditOutcomes(t, c, "tool_call")), "32")
}
