// Package demo runs the main use case with the real binaries: an agent connects, the user logs in from
// another process, and the tools appear. It requires Go and the checkout, and uses neither the network,
// the keyring nor the user's home directory.
package demo

import (
	"io"
	"slices"
	"strings"
	"time"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// Run runs the demo and writes each command and its output to w. It stops at the first step that fails.
func Run(w io.Writer) error { return runWithCleanup(w, runSteps) }

func runSteps(r *runner) {
	r.startStep("Build the CLI, and start a local MCP service that needs a login")
	const store = "MCP_CONNECT_CREDENTIAL_STORE=file"
	home := harness.New(r).WithEnv(store)
	service := harness.StartMockServer(r, mockserver.Options{RequireLogin: true})
	r.printLine("Every command is a separate process, with HOME=%s\nand %s.", home.Dir, store)

	r.startStep("An agent starts the bridge, which responds before the user has logged in")
	agent := r.startAgent(home, harness.BuildShiliuCommand(service, "mcp"))
	tools := r.listTools(agent)
	r.assertTrue(slices.Contains(tools, "shiliu_login") && !slices.Contains(tools, "add"), "only the login tools")
	blocked := r.callTool(agent, "get_account_balance", `{}`)
	r.assertTrue(blocked.GetString("result.structuredContent.code") == "LOGIN_REQUIRED", "the call to require a login")

	r.startStep("A terminal starts a login, and exits")
	login := r.runCommand(home, harness.BuildShiliuCommand(service, "login", "--no-wait", "--json")...).ParseStdout()

	r.startStep("The QR code is scanned, and another process finishes that login")
	harness.AssertNoError(r, service.ApproveLogin(login.GetString("user_code")))
	pollDelay, err := time.ParseDuration(login.GetString("poll_after_seconds") + "s")
	harness.AssertNoError(r, err)
	r.printLine("(The demo approves %s at the service, and waits %v as poll_after_seconds specifies.)",
		login.GetString("user_code"), pollDelay)
	time.Sleep(pollDelay)
	poll := r.runCommand(home, home.SplitCommandLine(login.GetString("poll_command"))...).ParseStdout()
	r.assertTrue(poll.GetString("status") == "success", "the login to succeed")

	r.startStep("The tools appear in the bridge, which was never restarted")
	r.printLine("bridge> %s", agent.WaitForMessage("notifications/tools/list_changed"))
	r.assertTrue(slices.Contains(r.listTools(agent), "add"), "the service's tools")
	sum := r.callTool(agent, "add", `{"a":2,"b":3}`)
	r.assertTrue(sum.GetString("result.content.0.text") == "5", "the sum 5")
	agent.Wait().AssertSuccess()

	r.startStep("The same login serves the command line")
	balance := r.runCommand(home, harness.BuildShiliuCommand(service, "call", "get_account_balance", "--json")...).
		ParseStdout()
	r.assertTrue(balance.GetString("structuredContent.balance") != "", "a balance")

	r.startStep("The journal recorded each step and each call, and no secret")
	r.runCommand(home, "mcp-connect", "journal", "runs")
	dump := r.runCommand(home, "mcp-connect", "journal", "dump").Stdout
	r.assertTrue(strings.Contains(dump, `"login"`) && strings.Contains(dump, "get_account_balance"),
		"the login and the call in the journal")
	for _, secret := range service.ListSecrets() {
		r.assertTrue(!strings.Contains(home.GetAllOutput(), secret), "no secret in any output")
	}
	r.printLine("\nEvery step worked.")
}
