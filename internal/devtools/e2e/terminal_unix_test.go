//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// respondToPrompts takes script as pairs of a prompt to wait for and the input to type.
func respondToPrompts(process *harness.Process, script ...string) harness.Result {
	for i := 0; i < len(script); i += 2 {
		process.WaitForOutput(script[i])
		process.WriteStdin(script[i+1] + "\n")
	}
	return process.Wait()
}

func TestTerminalShowsProgressAndCtrlCCancelsOnTheServer(t *testing.T) {
	home, service := newCallHome(t, mockserver.Options{})
	cancelled := make(chan struct{})
	addTextTool(service, "wait", `{"type":"object"}`, func(ctx context.Context, req *mcp.CallToolRequest) string {
		err := req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
			ProgressToken: req.Params.GetProgressToken(), Progress: 1, Total: 4, Message: "\x1b]0;title\abusy",
		})
		<-ctx.Done()
		close(cancelled)
		return fmt.Sprint(err)
	})
	process := home.StartInTerminal("mcp-connect", "call", "wait")
	process.WaitForOutput("[#####---------------] 1/4 busy")
	process.WriteStdin("\x03")
	assertContains(t, process.Wait().AssertExitCode(-1).Stdout, "may have run")
	cancellationCount := service.CountRequests("notifications/cancelled")
	<-cancelled
	if cancellationCount != 1 {
		t.Errorf("the server got %d cancellations", cancellationCount)
	}
}

func TestTerminalFillsInAForm(t *testing.T) {
	home, service := newCallHome(t, mockserver.Options{})
	addTextTool(service, "book", `{"type":"object"}`, func(ctx context.Context, req *mcp.CallToolRequest) string {
		answer, err := req.Session.Elicit(ctx,
			&mcp.ElicitParams{Message: "Which table?", RequestedSchema: json.RawMessage(`{"type":"object",` +
				`"required":["guests"],
			"properties":{"guests":{"type":"integer"},"note":{"type":"string"},
			"room":{"type":"string","default":"hall"},"window":{"type":"boolean"}}}`)})
		return fmt.Sprint(answer, err)
	})
	result := respondToPrompts(home.StartInTerminal("mcp-connect", "call", "book"),
		"Answer it?", "y", "guests (integer, required):", "many", "must be integer", "4", "note (", "", "room (", "",
		"window (", "yes")
	assertContains(t, result.AssertSuccess().Stdout, "accept map[guests:4 room:hall window:true]")
	assertContains(t, respondToPrompts(home.StartInTerminal("mcp-connect", "call", "book"), "Answer it?", "").
		AssertSuccess().Stdout, "decline")
}

func TestTerminalApprovals(t *testing.T) {
	home, service := newCallHome(t, mockserver.Options{})
	writeFixture(t, home.GetStatePath("config.json"),
		fmt.Sprintf(`{"mcpServers":{"docs":{"url":%q}},"policy":{"requireApproval":true}}`, service.GetURL()))
	echo := []string{"mcp-connect", "call", "echo", "text=a", "--json"}
	secret := []string{"mcp-connect", "call", "echo", "text=/app/.env", "--yes", "--json"}

	respondToPrompts(home.StartInTerminal(echo...), "Allow docs to use the tool echo?", "").AssertExitCode(7)
	assertRunCount(t, service, "echo", 0)
	respondToPrompts(home.StartInTerminal(echo...), "Allow docs", "y").AssertSuccess()
	home.RunCommand(echo...).AssertExitCode(7)
	home.RunCommand(append(echo, "--yes")...).AssertSuccess()
	respondToPrompts(home.StartInTerminal(echo...), "Allow docs", "a").AssertSuccess()
	home.RunCommand(echo...).AssertSuccess()

	command := strings.Split(home.RunCommand(secret...).AssertExitCode(7).ParseStderr().GetString("action"), "`")[1]
	respondToPrompts(home.StartInTerminal(home.SplitCommandLine(command)...), "from now on?", "y").AssertSuccess()
	home.RunCommand(secret...).AssertSuccess()
	assertSequence(t, "approvals",
		home.RunCommand("mcp-connect", "approve", "docs", "--json").
			AssertSuccess().ParseStdout().GetStrings("approvals", "pattern"), "echo", "/app/.env")

	home.RunCommand("mcp-connect", "approve", "docs", "echo", "--revoke").AssertSuccess()
	home.RunCommand(echo...).AssertExitCode(7)
	assertRunCount(t, service, "echo", 5)
}

func TestCtrlCCancelsOnALocalServer(t *testing.T) {
	t.Parallel()
	const server = `read line
echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{}}}'
		read line; read line; echo '{"jsonrpc":"2.0","id":2,"result":{"tools":[{"name":"hang"}]}}'
		read line; echo called >&2; read line; echo "$line" >&2`
	home := harness.New(t)
	home.WriteConfig(map[string]config.Entry{"local": {Command: "/bin/sh", Args: []string{"-c", server}}})
	for range 10 { // the cancellation races with the end of the server's input
		process := home.StartProcess("mcp-connect", "call", "hang", "--server-stderr")
		process.WaitForOutput("called")
		process.SendSignal(os.Interrupt)
		assertContains(t, process.Wait().Stderr, "notifications/cancelled")
	}
}
