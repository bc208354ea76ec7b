//go:build unix

package e2e

import (
	"strings"
	"testing"

	"mcp-connect/internal/mcp/wire"
)

func TestRefusalIncludesTheApproveCommand(t *testing.T) {
	t.Parallel()
	fixture := newPolicyFixture(t, `{"requireApproval":true}`)
	agent := fixture.startAgent()
	approve := func(action string) []string {
		t.Helper()
		_, line, _ := strings.Cut(action, "`")
		line, _, _ = strings.Cut(line, "`")
		fixture.RunCommand(fixture.SplitCommandLine(line)...).AssertExitCode(7) // an agent's shell is not a terminal
		respondToPrompts(fixture.StartInTerminal(fixture.SplitCommandLine(line)...), "from now on?", "y").
			AssertSuccess()
		return fixture.SplitCommandLine(line)
	}
	const arguments, uri = `{"path":"my [app]/.env"}`, `{"uri":"x:///a?b=*"}`
	tool := approve(agent.CallTool("read", arguments).GetString("result.structuredContent.action"))
	approve(agent.CallTool("read", arguments).GetString("result.structuredContent.action"))
	approve(agent.CallMethod(wire.ReadResource, uri).GetString("error.data.action"))
	fixture.assertReceived()

	agent.CallTool("read", arguments)
	agent.CallMethod(wire.ReadResource, uri)
	assertDenied(t, agent.CallTool("read", `{"path":"my a/.env"}`))
	fixture.RunCommand(append(tool, "--revoke")...).AssertSuccess()
	assertDenied(t, agent.CallTool("read", arguments))
	fixture.assertReceived("read", "x:///a?b=*")
}
