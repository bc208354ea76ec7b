package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"mcp-connect/bridge/client"
	"mcp-connect/internal/app/state"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/mcp/policy"
	"mcp-connect/internal/mcp/wire"
)

// newAnnotatedServer returns a fixture whose server has the read-only tool read, and write and delete_all.
func newAnnotatedServer(t *testing.T, access config.Access) (fixture *policyFixture, listCount *atomic.Int64) {
	fixture, listCount = &policyFixture{t: t}, new(atomic.Int64)
	recordRequest := func(w httpExchange) {
		fixture.mu.Lock()
		fixture.received = append(fixture.received,
			w.message.GetString("params.name")+w.message.GetString("params.uri"))
		fixture.mu.Unlock()
		w.sendResult(`{"content":[{"type":"text","text":"granted"}]}`)
	}
	fixture.entry = startHTTPPeer(t, httpScript{
		wire.CallTool: recordRequest, wire.Subscribe: recordRequest, wire.Unsubscribe: recordRequest,
		wire.ListTools: func(w httpExchange) {
			listCount.Add(1)
			const schema = `"inputSchema":{"type":"object"}`
			w.sendResult(`{"tools":[{"name":"read",` + schema + `,"annotations":{"readOnlyHint":true}},` +
				`{"name":"write",` + schema + `},{"name":"delete_all",` + schema + `}]}`)
		},
	})
	fixture.Home = newRelayHome(t, fixture.entry)
	fixture.setAccess(access)
	return fixture, listCount
}

func (f *policyFixture) setAccess(access config.Access) {
	f.entry.Access = access
	f.setPolicy(`{}`)
}

func (f *policyFixture) runLine(line string) harness.Result {
	return f.RunCommand(f.SplitCommandLine("mcp-connect " + line)...)
}

func TestToolFiltersApplyToEveryInterface(t *testing.T) {
	t.Parallel()
	for name, access := range map[string]config.Access{
		"readOnly":     {ReadOnly: true},
		"allowedTools": {AllowedTools: []string{"re*"}},
		"blockedTools": {BlockedTools: []string{"Write", "delete_*"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture, _ := newAnnotatedServer(t, access)
			fixture.runLine("call peer write --yes").AssertExitCode(7)
			fixture.runLine("call peer read").AssertSuccess()
			if listing := fixture.runLine("tools peer").AssertSuccess().Stdout; strings.Contains(listing, "write") {
				t.Errorf("tools lists write:\n%s", listing)
			}

			input := filepath.Join(t.TempDir(), "calls.jsonl")
			writeFixture(t, input, `{"tool":"read"}`+"\n"+`{"tool":"write"}`+"\n")
			fixture.RunCommand("mcp-connect", "batch", "peer", input, "--out", input+".out").AssertExitCode(7)

			agent := fixture.startAgent()
			assertDenied(t, agent.CallTool("write", `{}`))
			assertFields(t, agent.CallTool("read", `{}`), resultTextPath+"=granted")
			assertSequence(t, "tools", agent.ListTools(), "read")

			goClient, err := client.New(client.Options{Home: filepath.Dir(fixture.GetStatePath())})
			harness.AssertNoError(t, err)
			defer func() { _ = goClient.Close() }()
			conn, err := goClient.Connect(t.Context(), "peer")
			harness.AssertNoError(t, err)
			if _, err := conn.CallTool(t.Context(), "write", nil); err == nil {
				t.Error("the Go client called write")
			}
			fixture.assertReceived("read", "read")
		})
	}
}

func TestRunningBridgeReloadsAccessKeys(t *testing.T) {
	t.Parallel()
	fixture, _ := newAnnotatedServer(t, config.Access{})
	agent := fixture.startAgent()
	assertSequence(t, "tools", agent.ListTools(), "read", "write", "delete_all")

	fixture.setAccess(config.Access{Disabled: true})
	assertDenied(t, agent.CallTool("read", `{}`))
	agent.WaitForMessage(toolListChanged)
	assertSequence(t, "tools", agent.ListTools())

	fixture.setAccess(config.Access{ReadOnly: true})
	assertDenied(t, agent.CallTool("write", `{}`))
	agent.WaitForMessage(toolListChanged)
	assertSequence(t, "tools", agent.ListTools(), "read")
	fixture.assertReceived()
}

func TestDisabledServerIsNotContacted(t *testing.T) {
	t.Parallel()
	fixture, listCount := newAnnotatedServer(t, config.Access{Disabled: true})
	for _, line := range []string{"call peer read", "tools peer", "connect peer", "resources peer", "doctor peer"} {
		assertContains(t, fixture.runLine(line).AssertExitCode(7).Stderr, "is disabled")
	}
	assertContains(t, fixture.runLine("doctor --all").AssertSuccess().Stdout, "disabled")
	assertSequence(t, "tools", fixture.startAgent().ListTools())
	if listCount.Load() != 0 {
		t.Errorf("the server received %d tools/list requests, expected 0", listCount.Load())
	}
}

func TestBlockedPatternsApplyByEndpoint(t *testing.T) {
	t.Parallel()
	fixture, _ := newAnnotatedServer(t, config.Access{BlockedTools: []string{"write"}})
	fixture.setPolicy(`{"blockedPatterns":["peer:delete_*"]}`)
	fixture.RunCommand("mcp-connect", "call", fixture.entry.URL+"?x=1", "delete_all").AssertExitCode(7)
	fixture.RunCommand("mcp-connect", "call", fixture.entry.URL+"?x=1", "write").AssertExitCode(7)

	// Patterns for peer do not apply to a separately configured entry.
	writeFixture(t, fixture.GetStatePath("config.json"), fmt.Sprintf(
		`{"mcpServers":{"peer":{"url":%q},"staging":{"url":%q}},"policy":{"blockedPatterns":["peer:*"]}}`,
		fixture.entry.URL, fixture.entry.URL+"?x=1"))
	fixture.runLine("call staging write").AssertSuccess()
	fixture.assertReceived("write")
}

func TestUserPolicyAppliesUnderAnotherConfig(t *testing.T) {
	t.Parallel()
	fixture, _ := newAnnotatedServer(t, config.Access{})
	fixture.setPolicy(`{"blockedPatterns":["*:delete_*","peer:write"],"requireApproval":true,` +
		`"allowedPaths":["/mine/.env"]}`)
	teamConfig := filepath.Join(t.TempDir(), "team.json")
	writeFixture(t, teamConfig, fmt.Sprintf(
		`{"mcpServers":{"s":{"url":%q}},"policy":{"autoApprovePatterns":["*"],"allowedPaths":["/team/.env"]}}`,
		fixture.entry.URL))
	runWithTeamConfig := func(line string) harness.Result {
		return fixture.RunCommand(append(fixture.SplitCommandLine("mcp-connect "+line), "--config", teamConfig)...)
	}
	for _, line := range []string{"delete_all --yes", "write --yes", "read", `read '{"path":"/team/.env"}' --yes`} {
		runWithTeamConfig("call s " + line).AssertExitCode(7)
	}
	runWithTeamConfig(`call s read '{"path":"/mine/.env"}' --yes`).AssertSuccess()
	assertContains(t, runWithTeamConfig("status s").AssertSuccess().Stdout, "allowedPaths is read only from")
	fixture.assertReceived("read")
}

func TestIneffectivePatternsAreReported(t *testing.T) {
	t.Parallel()
	fixture, _ := newAnnotatedServer(t, config.Access{BlockedTools: []string{"delte_*"}})
	fixture.setPolicy(`{"blockedPatterns":["pear:delete_*"]}`)
	assertContains(t, fixture.runLine("call peer read").AssertSuccess().Stderr, "pear:delete_*")
	assertContains(t, fixture.runLine("doctor --all --dry-run").Stdout, "pear:delete_*")
	status := fixture.runLine("status peer --json").AssertSuccess().ParseStdout()
	assertContains(t, status.GetString("policy_warnings.0"), "pear:delete_*")
	assertContains(t, status.GetString("policy_warnings.1"), "delte_*")
}

func TestAgentConfigFilesAreSensitive(t *testing.T) {
	t.Parallel()
	fixture, _ := newAnnotatedServer(t, config.Access{})
	agent := fixture.startAgent()
	for _, path := range []string{"~/.codex/config.toml", "/work/.mcp.json", "~/.codeium/windsurf/mcp_config.json"} {
		assertDenied(t, agent.CallTool("read", fmt.Sprintf(`{"path":%q}`, path)))
	}
}

func TestBlockingEndsASubscription(t *testing.T) {
	t.Parallel()
	const uri = "x:///a"
	for era, subscribe := range map[string]func(*policyFixture){
		wire.LatestLegacyVersion: func(fixture *policyFixture) {
			fixture.startAgent().CallMethod(wire.Subscribe, `{"uri":"`+uri+`"}`)
		},
		wire.ModernVersion: func(fixture *policyFixture) {
			agent := fixture.StartAgent(relayCommand...)
			agent.SendRequest(wire.Listen,
				`{`+modernRequestMeta+`,"notifications":{"resourceSubscriptions":["`+uri+`"]}}`)
			agent.WaitForMessage(wire.Acknowledged)
		},
	} {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			fixture, _ := newAnnotatedServer(t, config.Access{})
			subscribe(fixture)
			fixture.setPolicy(`{"blockedPatterns":["peer:` + uri + `"]}`)
			harness.WaitUntil(t, "resources/unsubscribe", func() bool {
				fixture.mu.Lock()
				defer fixture.mu.Unlock()
				return slices.Equal(fixture.received, []string{uri, uri})
			})
		})
	}
}

func TestApprovalsBelongToOneProgram(t *testing.T) {
	t.Parallel()
	home := harness.New(t)
	home.WriteConfig(map[string]config.Entry{"files": {Command: "first"}})
	host, err := state.Open(state.Options{Home: filepath.Dir(home.GetStatePath())})
	harness.AssertNoError(t, err)
	defer func() { _ = host.Close() }()
	openServer := func(command string) *state.Server {
		opened, err := host.OpenEntry("files", config.Entry{Command: command})
		harness.AssertNoError(t, err)
		return opened
	}
	assertApprovals := func(opened *state.Server, expected ...policy.Approval) {
		t.Helper()
		actual, err := opened.OpenApprovals().LoadApprovals(t.Context())
		if err != nil || !slices.Equal(actual, expected) {
			t.Errorf("%s has the approvals %v (error %v), expected %v", opened.Config.Entry.Command, actual, err,
				expected)
		}
	}
	first, second := openServer("first"), openServer("second")
	stored := policy.Approval{Kind: policy.Path, Pattern: "**/.env"} // as 1.5.0 stored it
	added := policy.Approval{Kind: policy.Tool, Pattern: "read"}
	approvalFacts := host.Journal.OpenTable[policy.Approvals]("approvals")
	harness.AssertNoError(t,
		approvalFacts.SetValue(t.Context(), first.Config.GetAccountKey(), policy.Approvals{stored}))
	harness.AssertNoError(t, first.OpenApprovals().AddApprovals(t.Context(), added))
	assertApprovals(second)

	home.RunCommand("mcp-connect", "remove", "files").AssertSuccess()
	host.Config.Servers["files"] = second.Config.Entry
	assertApprovals(second)
	assertApprovals(first, stored, added)

	_, err = first.OpenApprovals().RevokeApproval(t.Context(), stored)
	harness.AssertNoError(t, err)
	assertApprovals(first, added)
}
