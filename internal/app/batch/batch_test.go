package batch

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-connect/internal/app/connector"
	"mcp-connect/internal/app/state"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/wire"
)

func TestBatchPromptsOnceForEachApprovalBeforeSending(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	server, request := newBatch(t, service.GetURL(), `{"requireApproval":true}`, strings.Repeat(`
		{"tool":"echo","arguments":{"text":"hello"}}
		{"tool":"echo","arguments":{"text":"/app/.env"}}
		{"tool":"get_account_balance"}`, 5))

	var prompted []string
	var ui fakeUI
	ui.options.Approval.PromptUser = func(_ context.Context, prompt mcp.ApprovalRequest) (mcp.Decision, error) {
		if service.CountRequests("tools/call") > 0 {
			t.Error("a call was sent before the last prompt")
		}
		for _, subject := range prompt.MissingApprovals {
			prompted = append(prompted, subject.Name)
		}
		return mcp.AllowOnce, nil
	}
	report, err := RunBatch(t.Context(), server, request, ui)
	harness.AssertNoError(t, err)
	expected := []string{"echo", "/app/.env", "get_account_balance"}
	if !slices.Equal(prompted, expected) || report.OK != 15 {
		t.Errorf("prompted for %q, expected %q; counts are %+v", prompted, expected, report.Counts)
	}
}

func TestBatchDoesNotRepeatCallRejectedInSecondRound(t *testing.T) {
	t.Parallel()
	var callCount atomic.Int32
	mcpServer := sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)
	tool := &sdk.Tool{Name: "charge", InputSchema: wire.Raw(`{"type":"object"}`)}
	mcpServer.AddTool(tool, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		callCount.Add(1)
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{}, RequestState: "half done"}, nil
	})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return mcpServer },
		&sdk.StreamableHTTPOptions{Stateless: true})
	httpServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte("half done")) {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer httpServer.Close()

	server, request := newBatch(t, httpServer.URL, `{}`, `{"tool":"charge"}`)
	for range 2 {
		report, err := RunBatch(t.Context(), server, request, fakeUI{})
		if report.Unknown != 1 || callCount.Load() != 1 {
			t.Errorf("the tool ran %d times, expected 1; counts are %+v, error %v",
				callCount.Load(), report.Counts, err)
		}
	}
}

// newBatch returns the server at url, under a policy, and a batch of calls for it.
func newBatch(t *testing.T, url, policy, calls string) (*state.Server, Request) {
	dir := t.TempDir()
	writeFixture := func(name, text string) string {
		harness.AssertNoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		return filepath.Join(dir, name)
	}
	configPath := writeFixture("config.json", `{"mcpServers":{"shop":{"url":"`+url+`"}},"policy":`+policy+`}`)
	host, err := state.Open(state.Options{Home: dir, Config: configPath})
	harness.AssertNoError(t, err)
	t.Cleanup(func() { host.Close() })
	server, err := host.OpenServer(config.Selector{Server: "shop"})
	harness.AssertNoError(t, err)
	t.Cleanup(server.Close)
	inputPath := writeFixture("calls.jsonl", calls)
	return server, Request{InputPath: inputPath, OutputPath: filepath.Join(dir, "out"), Concurrency: 4}
}

type fakeUI struct{ options connector.ClientOptions }

func (ui fakeUI) GetClientOptions(string) connector.ClientOptions { return ui.options }
func (fakeUI) ShowProgress(float64, float64, string)              {}
func (fakeUI) ClearLine()                                         {}
func (fakeUI) PrintUnwrittenResult([]byte)                        {}
