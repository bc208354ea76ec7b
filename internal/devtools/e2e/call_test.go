package e2e

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// newCallHome returns a home whose only server, docs, is a new test service.
func newCallHome(t *testing.T, opts mockserver.Options) (*harness.Home, *mockserver.Service) {
	t.Helper()
	t.Parallel()
	service := harness.StartMockServer(t, opts)
	home := harness.New(t)
	home.WriteConfig(map[string]config.Entry{"docs": {URL: service.GetURL()}})
	return home, service
}

// addTextTool adds a tool whose text content is the return value of run.
func addTextTool(service *mockserver.Service, name, schema string,
	run func(context.Context, *mcp.CallToolRequest) string) {
	service.GetMCPServer().AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(schema)},
		func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: run(ctx, req)}}}, nil
		})
}

func assertRunCount(t *testing.T, service *mockserver.Service, tool string, expected int) {
	t.Helper()
	if actual := service.CountToolCalls(tool); actual != expected {
		t.Errorf("%s ran %d times, expected %d", tool, actual, expected)
	}
}

func TestCallPreservesNumbersAndBytes(t *testing.T) {
	home, service := newCallHome(t, mockserver.Options{})
	addTextTool(service, "mirror",
		`{"type":"object","properties":{"id":{"type":"string"},"n":{"type":"integer"},"x":{"type":"number"}}}`,
		func(_ context.Context, req *mcp.CallToolRequest) string { return string(req.Params.Arguments) })
	assertContains(t, home.RunCommand("mcp-connect", "call", "mirror", "id=007", "n=9007199254740993", "x=17.250").
		AssertSuccess().Stdout,
		`{"id":"007","n":9007199254740993,"x":17.250}`)

	long := strings.Repeat("石榴\x1b[31m", 50_000)
	actual := home.RunWithInput(long, "mcp-connect", "call", "echo", "text=@-", "--json").
		AssertSuccess().ParseStdout().GetString("content.0.text")
	if actual != long {
		t.Errorf("sent %d bytes, received %d different bytes", len(long), len(actual))
	}
}

func TestCallThatIsCheckedOrRefusedSendsNothing(t *testing.T) {
	home, service := newCallHome(t, mockserver.Options{})
	writeFixture(t, filepath.Join(home.Dir, "taken.json"), "mine")
	assertFields(t, home.RunCommand("mcp-connect", "call", "echo", "text=a", "--dry-run", "--json").
		AssertSuccess().ParseStdout(), "status=arguments_valid", "executed=false")
	for _, flags := range [][]string{
		{"txet=a"}, {"text=a", "--out", "taken.json"}, {"text=a", "--out", "taken.json/x"},
		{"text=a", "--out", ".", "--force"},
	} {
		assertErrorReport(t, home.RunCommand(append([]string{"mcp-connect", "call", "echo", "--json"}, flags...)...).
			AssertExitCode(2).ParseStderr(), "CONFIG_INVALID")
	}
	assertRunCount(t, service, "echo", 0)
}

func TestCallSavesItsResult(t *testing.T) {
	home, service := newCallHome(t, mockserver.Options{})
	saved := home.RunCommand("mcp-connect", "call", "echo", "text=a", "--out", "new/r.json", "--json").
		AssertSuccess().ParseStdout()
	content := readFile(t, saved.GetString("output_path"))
	assertFields(t, saved, "status=success", "bytes="+strconv.Itoa(len(content)),
		fmt.Sprintf("sha256=%x", sha256.Sum256([]byte(content))))
	assertFields(t, harness.JSON(content), "content.0.text=a")
	assertFields(t, home.RunCommand("mcp-connect", "call", "fail", "--out", "new/r.json", "--force", "--json").
		AssertExitCode(1).ParseStdout(), "status=tool_error_saved", "is_error=true")

	late := filepath.Join(home.Dir, "late.json")
	addTextTool(service, "race", `{"type":"object"}`, func(context.Context, *mcp.CallToolRequest) string {
		return fmt.Sprint("paid for ", os.WriteFile(late, []byte("theirs"), 0o600))
	})
	assertContains(t, home.RunCommand("mcp-connect", "call", "race", "--out", late).AssertExitCode(1).Stdout,
		"paid for")
	assertContains(t, readFile(t, late), "theirs")
}

func TestListingIsRetriedAndACallIsNot(t *testing.T) {
	home, service := newCallHome(t, mockserver.Options{})
	service.FailRequests("initialize", http.StatusServiceUnavailable, 1)
	service.FailRequests("tools/list", http.StatusTooManyRequests, 1)
	service.DropResponses("tools/call", 1)
	assertFields(t, home.RunCommand("mcp-connect", "call", "echo", "text=a", "--json").AssertExitCode(6).ParseStderr(),
		"outcome=unknown")
	assertRunCount(t, service, "echo", 1)
}

func TestProgressExtendsTheTimeout(t *testing.T) {
	home, _ := newCallHome(t, mockserver.Options{})
	long := home.StartProcess("mcp-connect", "call", "slow", "steps=40", "ms=50", "--timeout", "1500ms")
	assertErrorReport(t, home.RunCommand("mcp-connect", "call", "slow", "steps=1", "ms=60000", "--timeout", "500ms",
		"--json").AssertExitCode(6).ParseStderr(), "REQUEST_TIMEOUT")
	if result := long.Wait().AssertSuccess(); result.Stderr != "" {
		t.Errorf("progress was written to a stderr that is not a terminal: %q", result.Stderr)
	}
}

func TestResourcesAndPrompts(t *testing.T) {
	home, service := newCallHome(t, mockserver.Options{PageSize: 1})
	for _, contents := range []*mcp.ResourceContents{
		{URI: "doc://text", Text: "no line end"}, {URI: "doc://blob", Blob: []byte{0, 255}},
	} {
		service.GetMCPServer().AddResource(&mcp.Resource{URI: contents.URI, Name: "a document"},
			func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
				return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
			})
	}
	service.GetMCPServer().
		AddPrompt(&mcp.Prompt{Name: "greet", Arguments: []*mcp.PromptArgument{{Name: "who", Required: true}}},
			func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
				return &mcp.GetPromptResult{
					Messages: []*mcp.PromptMessage{
						{Role: "user", Content: &mcp.TextContent{Text: "Hello, " + req.Params.Arguments["who"]}},
					},
				}, nil
			})
	out := func(args ...string) string {
		return home.RunCommand(append([]string{"mcp-connect"}, args...)...).AssertSuccess().Stdout
	}

	assertSequence(t, "resources", harness.JSON(out("resources", "--json")).GetStrings("resources", "uri"),
		"doc://blob", "doc://text")
	assertSequence(t, "contents", []string{
		out("resources", "docs", "doc://text"), out("resources", "docs", "doc://blob"),
	}, "no line end", "\x00\xff")
	assertErrorReport(t, home.RunCommand("mcp-connect", "resources", "docs", "doc://none", "--json").
		AssertExitCode(1).ParseStderr(), "RESOURCE_READ_FAILED")
	assertContains(t, out("prompts"), "greet(who: string)")
	assertContains(t, out("prompts", "docs", "greet", "who=7"), "user: Hello, 7")
	assertContains(t, home.RunCommand("mcp-connect", "prompts", "docs", "greet").AssertExitCode(2).Stderr,
		`must have "who"`)
}
