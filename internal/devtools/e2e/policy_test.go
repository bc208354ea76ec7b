package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/mcp/wire"
)

// A policyFixture has one server, which accepts every request and records its name or URI.
type policyFixture struct {
	*harness.Home
	t     *testing.T
	entry config.Entry

	mu       sync.Mutex
	received []string
}

func newPolicyFixture(t *testing.T, policy string) *policyFixture {
	fixture := &policyFixture{t: t}
	grant := func(w httpExchange) {
		fixture.mu.Lock()
		fixture.received = append(fixture.received,
			w.message.GetString("params.name")+w.message.GetString("params.uri"))
		fixture.mu.Unlock()
		w.sendResult(`{"content":[{"type":"text","text":"granted"}],"contents":[],"messages":[]}`)
	}
	fixture.entry = startHTTPPeer(t, httpScript{
		wire.CallTool: grant, "Tools/Call": grant, wire.ReadResource: grant, wire.Subscribe: grant,
		wire.GetPrompt: grant,
		wire.ListTools: func(w httpExchange) {
			w.sendResult(`{"tools":[{"name":"read","inputSchema":{"type":"object"}},` +
				`{"name":"delete_all","inputSchema":{"type":"object"}}]}`)
		},
		wire.ListResources: func(w httpExchange) {
			w.sendResult(`{"resources":[{"name":"a","uri":"x:///open/a"},{"name":"b","uri":"x:///shut/b"}]}`)
		},
		wire.ListTemplates: func(w httpExchange) {
			w.sendResult(`{"resourceTemplates":[{"name":"c","uriTemplate":"x:///shut/{c}"}]}`)
		},
	})
	fixture.Home = newRelayHome(t, fixture.entry)
	fixture.setPolicy(policy)
	return fixture
}

func (f *policyFixture) setPolicy(policy string) {
	writeFixture(f.t, f.GetStatePath("config.json"),
		fmt.Sprintf(`{"mcpServers":{"peer":%s},"policy":%s}`, wire.MustMarshal(f.entry), policy))
}

func (f *policyFixture) startAgent() *harness.Agent {
	agent := f.StartAgent(relayCommand...)
	agent.Initialize()
	return agent
}

func (f *policyFixture) assertReceived(expected ...string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	assertSequence(f.t, "requests that the server received", f.received, expected...)
}

// assertDenied checks that the response to a tool call or any other request is PERMISSION_DENIED.
func assertDenied(t *testing.T, response harness.JSON) {
	t.Helper()
	assertErrorReport(t, response.GetJSON("result.structuredContent")+response.GetJSON("error.data"),
		"PERMISSION_DENIED")
}

const blockingPolicy = `{"blockedPatterns":["*:delete_*","peer:x:///shut/*"],"autoApprovePatterns":["*"]}`

func TestCLIDoesNotSendABlockedRequest(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{
		blockingPolicy, `{"allowedPatterns":["peer:read"],"blockedPatterns":["*:*/shut/*"]}`,
	} {
		fixture := newPolicyFixture(t, policy)
		for _, line := range []string{
			`call peer delete_all`, `call peer DELETE_ALL`, `call peer delete_all --dry-run`,
			`resources peer x:///shut/b`, `resources peer x:///open/../%73hut/b`, `call peer read path=.env`,
		} {
			assertErrorReport(t, fixture.RunCommand(fixture.SplitCommandLine("mcp-connect --json "+line+" --yes")...).
				AssertExitCode(7).ParseStderr(), "PERMISSION_DENIED")
		}
		result := fixture.RunCommand("mcp-connect", "call", "peer", "read", `{"path":".env","path":"a"}`, "--yes")
		if result.ExitCode == 0 {
			t.Errorf("a duplicate key was accepted: %s", result)
		}
		listed := fixture.RunCommand("mcp-connect", "tools", "peer").AssertSuccess().Stdout +
			fixture.RunCommand("mcp-connect", "resources", "peer").AssertSuccess().Stdout
		assertContains(t, listed, "x:///open/a")
		if strings.Contains(listed, "delete_all") || strings.Contains(listed, "shut") {
			t.Errorf("the lists include blocked items:\n%s", listed)
		}
		fixture.RunCommand("mcp-connect", "call", "peer", "read").AssertSuccess()
		fixture.assertReceived("read")
	}
}

func TestBridgeDoesNotSendABlockedRequest(t *testing.T) {
	t.Parallel()
	fixture := newPolicyFixture(t, blockingPolicy)
	agent := fixture.startAgent()
	assertSequence(t, "tools", agent.ListTools(), "read")
	assertSequence(t, "resources", agent.CallMethod(wire.ListResources, `{}`).GetStrings("result.resources", "uri"),
		"x:///open/a")
	assertFields(t, agent.CallMethod(wire.ListTemplates, `{}`), "result.resourceTemplates=[]")

	for i, members := range []string{
		`"method":"tools/call","params":{"name":"delete_all"}`,
		`"method":"tools/call","params":{"name":"Delete_All"}`,
		`"method":"tools/call","params":{"name":"delete_all","name":"read"}`,
		`"method":"tools/call","params":{"name":"read","name":"delete_all"}`,
		`"method":"tools/call","params":{"name":"read","NAME":"delete_all"}`,
		`"method":"tools/call","params":{"name":"read","arguments":{"path":".env"},"arguments":{}}`,
		`"method":"tools/call","params":{"name":"read"},"params":{"name":"delete_all"}`,
		`"method":"tools/call","params":["delete_all"]`,
		`"method":"ping","method":"tools/call","params":{"name":"delete_all"}`,
		`"method":"Tools/Call","params":{"name":"delete_all"}`,
		`"method":"resources/read","params":{"uri":"x:///open/a","Uri":"x:///shut/b"}`,
		`"method":"resources/subscribe","params":{"uri":"x:///shut/b"}`,
		`"method":"resources/subscribe","params":{"uri":"file:///%2eenv"}`,
	} {
		agent.SendLine(`{"jsonrpc":"2.0",` + members + `}`) // a lenient server runs a request that has no id
		agent.SendLine(fmt.Sprintf(`{"jsonrpc":"2.0","id":"%d",%s}`, i, members))
		assertDenied(t, agent.WaitForResponse(fmt.Sprintf(`"%d"`, i)))
	}
	for _, members := range []string{
		`"method":"tools/call","params":{"name":"read"},"Params":{"name":"delete_all"}`,
		`"method":"x","Method":"tools/call","params":{"name":"delete_all"}`,
	} {
		agent.SendLine(`{"jsonrpc":"2.0","id":"odd",` + members + `}`)
		assertFields(t, agent.WaitForResponse("null"), "error.code=-32600")
	}

	agent.SendLine(`[{"jsonrpc":"2.0","id":"no","method":"tools/call","params":{"name":"delete_all"}},` +
		`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"delete_all"}},` +
		`{"jsonrpc":"2.0","id":"yes","method":"tools/call","params":{"name":"read"}}]`)
	lines := strings.Split(strings.TrimSpace(agent.Wait().AssertSuccess().Stdout), "\n")
	batch := harness.JSON(`{"responses":` + lines[len(lines)-1] + `}`)
	ids := batch.GetStrings("responses", "id")
	assertDenied(t, batch.GetJSON(fmt.Sprint("responses.", slices.Index(ids, "no"))))
	assertFields(t, batch.GetJSON(fmt.Sprint("responses.", slices.Index(ids, "yes"))), resultTextPath+"=granted")
	fixture.assertReceived("read")
}

func TestPolicyAppliesToModernSubscriptions(t *testing.T) {
	t.Parallel()
	fixture := newPolicyFixture(t, blockingPolicy)
	agent := fixture.StartAgent(relayCommand...)
	listen := func(filter string) harness.JSON {
		agent.SendRequest(wire.Listen, `{`+modernRequestMeta+`,"notifications":`+filter+`}`)
		return agent.WaitForMessage(wire.Acknowledged).GetJSON("params.notifications")
	}
	assertEqual(t,
		string(listen(`{"resourceSubscriptions":["x:///shut/b","file:///.ssh/config","x:///open/a"],`+
			`"ResourceSubscriptions":["x:///shut/b"]}`)),
		`{"resourceSubscriptions":["x:///open/a"]}`)
	fixture.setPolicy(`{"blockedPatterns":["*"]}`)
	assertEqual(t, string(listen(`{"resourceSubscriptions":["x:///open/a"]}`)), `{}`)
	fixture.assertReceived("x:///open/a")
}

func TestSensitivePathsThroughTheBridge(t *testing.T) {
	t.Parallel()
	fixture := newPolicyFixture(t, `{"autoApprovePatterns":["*"]}`)
	agent := fixture.startAgent()
	for _, path := range []string{
		"a/../.env", "%252Eenv", `C:\Users\a\.SSH\config`, "file:///etc/x/../passwd?/..",
		fixture.GetStatePath("journal.db"),
	} {
		response := agent.CallTool("read", fmt.Sprintf(`{"a":[{"b":%s}]}`, wire.EncodeString(path)))
		assertDenied(t, response)
		assertContains(t, response.GetString("result.structuredContent.action"), "mcp-connect approve peer ")
		assertDenied(t, agent.CallMethod(wire.ReadResource, fmt.Sprintf(`{"uri":%s}`, wire.EncodeString(path))))
	}
	fixture.assertReceived()
	assertFields(t, agent.CallTool("read", `{"path":".env.example","note":"Never commit .env or /etc/passwd"}`),
		resultTextPath+"=granted")
}

func TestLinkToASensitivePathOfALocalServer(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	writeFixture(t, filepath.Join(root, ".env"), "")
	if err := os.Symlink(".env", filepath.Join(root, "notes")); err != nil {
		t.Skipf("cannot make symbolic links here: %v", err)
	}
	peer := newStdioPeer(t)
	peer.entry.Cwd = root
	agent := startRelayAgent(t, peer.entry)
	assertDenied(t, agent.CallTool("read", `{"path":"notes"}`))
	agent.SendRequest(wire.CallTool, `{"name":"read","arguments":{"path":"other"}}`)
	assertFields(t, peer.acceptProcess().readNextAfterHandshake(), "params.arguments.path=other")
}

func TestApprovalByElicitation(t *testing.T) {
	t.Parallel()
	const call = `"name":"read","arguments":{"path":"a"}`
	// Each era returns a function that calls the tool, checks the elicitation, and responds to it.
	for era, start := range map[string]func(*testing.T, *harness.Agent) func(answer string) harness.JSON{
		wire.LatestLegacyVersion: func(t *testing.T, agent *harness.Agent) func(string) harness.JSON {
			agent.CallMethod(wire.Initialize,
				`{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},`+
					`"clientInfo":{"name":"a","version":"1"}}`)
			return func(answer string) harness.JSON {
				id := agent.SendRequest(wire.CallTool, `{`+call+`}`)
				elicitation := agent.WaitForMessage(wire.Elicit)
				assertContains(t, elicitation.GetString("params.message"), "Allow peer to use the tool read?")
				agent.SendResponse(elicitation, answer)
				return agent.WaitForResponse(id)
			}
		},
		wire.ModernVersion: func(t *testing.T, agent *harness.Agent) func(string) harness.JSON {
			params := call + "," + strings.Replace(modernRequestMeta, "{}", `{"elicitation":{"form":{}}}`, 1)
			return func(answer string) harness.JSON {
				round := agent.CallMethod(wire.CallTool, `{`+params+`}`).GetJSON("result")
				assertContains(t, round.GetString("inputRequests.question.params.message"),
					"Allow peer to use the tool read?")
				return agent.CallMethod(wire.CallTool,
					fmt.Sprintf(`{%s,"requestState":%s,"inputResponses":{"question":%s}}`, params,
						round.GetJSON("requestState"), answer))
			}
		},
	} {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			fixture := newPolicyFixture(t, `{"requireApproval":true}`)
			answer := start(t, fixture.StartAgent(relayCommand...))
			noElicitation := fixture.startAgent()
			assertDenied(t, answer(`{"action":"decline"}`))
			assertDenied(t, answer(`{"action":"cancel","content":{"remember":true}}`))
			fixture.assertReceived()
			assertFields(t, answer(`{"action":"accept","content":{}}`), resultTextPath+"=granted")
			assertDenied(t, noElicitation.CallTool("read", `{}`))
			assertFields(t, answer(`{"action":"accept","content":{"remember":true}}`), resultTextPath+"=granted")
			assertFields(t, noElicitation.CallTool("read", `{}`), resultTextPath+"=granted")
			fixture.assertReceived("read", "read", "read")
		})
	}
}

func TestRunningBridgeReloadsThePolicy(t *testing.T) {
	t.Parallel()
	fixture := newPolicyFixture(t, `{}`)
	agent := fixture.startAgent()
	assertSequence(t, "tools", agent.ListTools(), "read", "delete_all")

	fixture.setPolicy(blockingPolicy)
	assertDenied(t, agent.CallTool("delete_all", `{}`))
	agent.WaitForMessage(toolListChanged)
	assertSequence(t, "tools", agent.ListTools(), "read")

	fixture.setPolicy(`{"blockedPatterns": [`)
	assertFields(t, agent.CallTool("read", `{}`), resultCodePath+"=CONFIG_INVALID")
	fixture.setPolicy(`{}`)
	assertFields(t, agent.CallTool("delete_all", `{}`), resultTextPath+"=granted")
	fixture.assertReceived("delete_all")
}
