//go:build interop

package interop

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-connect/bridge/client"
	"mcp-connect/internal/devtools/harness"
)

func newGoClient(t *testing.T, opts client.Options) *client.Client {
	t.Helper()
	opts.Home = t.TempDir()
	c, err := client.New(opts)
	harness.AssertNoError(t, err)
	t.Cleanup(func() { harness.AssertNoError(t, c.Close()) })
	return c
}

// enterProject changes to a directory in which npx finds the pinned packages and cannot download others.
func enterProject(t *testing.T, files map[string]string) {
	modules := resolvePath(t, "node_modules")
	t.Chdir(t.TempDir())
	t.Setenv("HOME", t.TempDir())
	t.Setenv("npm_config_cache", t.TempDir())
	t.Setenv("npm_config_offline", "true")
	t.Setenv("npm_config_update_notifier", "false")
	harness.AssertNoError(t, os.Symlink(modules, "node_modules"))
	for name, content := range files {
		harness.AssertNoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		harness.AssertNoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

// The config is the Node client's own example, byte for byte.
func TestGoClientAgainstFilesystem(t *testing.T) {
	ctx := t.Context()
	c := newGoClient(t, client.Options{
		Config: resolvePath(t, "testdata/mcp-config.json"),
		Policy: client.Policy{
			RequireApproval: true, AutoApprovePatterns: []string{"*:read_*"}, BlockedPatterns: []string{"*:move_*"},
		},
	})
	enterProject(t, map[string]string{
		"package.json": "{}", "src/lib/a.js": "", ".env": "KEY=1", ".env.example": "KEY=",
	})
	harness.AssertNoError(t, os.Symlink(".env", "notes"))
	assertEqual(t, "servers", fmt.Sprint(c.Servers()),
		"[{filesystem npx 本地文件系统访问 false false} {github npx GitHub API 集成 false false}]")
	conn, err := c.Connect(ctx, "filesystem")
	harness.AssertNoError(t, err)
	assertEqual(t, "name", conn.Info().Server.Name, "secure-filesystem-server")

	tools, err := conn.Tools(ctx)
	harness.AssertNoError(t, err)
	for name, expected := range map[string]bool{"read_file": true, "move_file": false} {
		assertEqual(t, name+" is listed",
			slices.ContainsFunc(tools, func(tool client.Tool) bool { return tool.Name == name }), expected)
	}
	result, err := conn.CallTool(ctx, "read_file", map[string]string{"path": "./package.json"})
	harness.AssertNoError(t, err)
	assertEqual(t, "read_file", result.Text(), "{}")

	getTextOrCode := func(text string, err error) string {
		if failure, ok := errors.AsType[*client.Error](err); ok {
			return string(failure.Code)
		}
		return text
	}
	assertEqual(t, "template", getTextOrCode(conn.ReadFile(ctx, ".env.example")), "KEY=")
	assertEqual(t, "missing file", getTextOrCode(conn.ReadFile(ctx, "missing")), "TOOL_EXECUTION_FAILED")
	for _, path := range []string{".env", "src/../.env", "notes"} {
		assertEqual(t, path, getTextOrCode(conn.ReadFile(ctx, path, client.Approved())), "PERMISSION_DENIED")
	}
	harness.AssertNoError(t, conn.Approve(ctx, client.Approval{Kind: client.KindPath, Pattern: "**/.env"}))
	assertEqual(t, "approved link", getTextOrCode(conn.ReadFile(ctx, "notes")), "KEY=1")

	assertEqual(t, "listing approved once", getTextOrCode(conn.ListDirectory(ctx, "./src", client.Approved())),
		"[DIR] lib")
	assertEqual(t, "listing again", getTextOrCode(conn.ListDirectory(ctx, "./src")), "PERMISSION_DENIED")
	harness.AssertNoError(t, conn.Approve(ctx, client.Approval{Kind: client.KindTool, Pattern: "search_files"}))
	assertEqual(t, "match", filepath.Base(getTextOrCode(conn.SearchFiles(ctx, ".", "*.js"))), "a.js")

	records, err := c.Audit(ctx, client.AuditFilter{Limit: 100})
	harness.AssertNoError(t, err)
	first, last := records[0], records[len(records)-1]
	assertEqual(t, "audit", fmt.Sprintln(first.Action, last.Action, last.Name, last.Arguments),
		"connect tool_call search_files [path pattern]\n")
}

func TestGoClientAgainstEverything(t *testing.T) {
	t.Parallel()
	for transport, kind := range map[string]string{"stdio": "stdio", "sse": "sse", "streamableHttp": "http"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			server := client.Server{Name: "my-server", Type: kind}
			target := startEverythingServer(t, harness.New(t), transport)
			if kind == "stdio" {
				server.Command = target[1]
				server.Args = target[2:]
			} else {
				server.URL = target[0]
				server.Headers = map[string]string{"Authorization": "Bearer token"}
			}
			var events []string
			ctx := t.Context()
			c := newGoClient(t, client.Options{
				OnEvent: func(e client.Event) { events = append(events, string(e.Kind)) },
			})
			conn, err := c.ConnectTo(ctx, server)
			harness.AssertNoError(t, err)
			assertEqual(t, "can subscribe", conn.Info().Capabilities.Resources.Subscribe, true)

			image, err := conn.CallTool(ctx, "get-tiny-image", nil)
			harness.AssertNoError(t, err)
			assertEqual(t, "image", string(image.Content[1].(*mcp.ImageContent).Data[1:4]), "PNG")

			resources, err := conn.Resources(ctx)
			harness.AssertNoError(t, err)
			resource, err := conn.ReadResource(ctx, resources[0].URI)
			harness.AssertNoError(t, err)
			assertEqual(t, "resource", resource.Contents[0].URI == resources[0].URI &&
				resource.Contents[0].Text != "", true)
			templates, err := conn.ResourceTemplates(ctx)
			harness.AssertNoError(t, err)
			assertEqual(t, "template", strings.Contains(templates[0].URITemplate, "{resourceId}"), true)
			_, err = conn.ReadResource(ctx, "demo://missing")
			assertEqual(t, "missing resource", errors.Is(err, client.ErrResourceFailed), true)

			prompts, err := conn.Prompts(ctx)
			harness.AssertNoError(t, err)
			assertEqual(t, "args-prompt is listed",
				slices.ContainsFunc(prompts, func(p client.Prompt) bool { return p.Name == "args-prompt" }), true)
			prompt, err := conn.GetPrompt(ctx, "args-prompt", map[string]string{"city": "Oslo"})
			harness.AssertNoError(t, err)
			assertEqual(t, "prompt", prompt.Messages[0].Content.(*mcp.TextContent).Text, "What's weather in Oslo?")

			conn.Close()
			assertEqual(t, "events", strings.Join(events, " "),
				"connected tool_called resource_read resource_read disconnected")
		})
	}
}
