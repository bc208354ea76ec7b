package e2e

import (
	"encoding/base64"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// assertNoSecretLeaked searches for the secrets that the service has issued, and extraSecrets, in all
// output and in every file except the credential store and excludedPaths.
func (f *presetFixture) assertNoSecretLeaked(extraSecrets []string, excludedPaths ...string) {
	f.t.Helper()
	locations := readFileTree(f.t, f.Dir)
	locations["the output"] = f.GetAllOutput()
	for _, path := range excludedPaths {
		delete(locations, path)
	}
	for location, content := range locations {
		if filepath.Dir(location) == f.GetStatePath("credentials") {
			continue
		}
		for _, secret := range append(f.service.ListSecrets(), extraSecrets...) {
			if strings.Contains(content, secret) ||
				strings.Contains(content, base64.RawStdEncoding.EncodeToString([]byte(secret))) {
				f.t.Errorf("%s contains %s", location, secret)
			}
		}
	}
}

func TestNoTokenOrDeviceCodeLeaks(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	agent := fixture.startBridge()
	login := agent.CallTool("shiliu_login", `{}`).GetJSON("result.structuredContent")
	fixture.RunCommand(harness.BuildShiliuCommand(fixture.service, "login", "--no-wait")...).AssertSuccess()
	fixture.assertNoSecretLeaked(nil)
	fixture.approveLogin(login)
	pollLoginTool(t, agent, login)
	assertAddSucceeds(t, agent)

	fixture.service.ExpireAccessTokens()
	fixture.service.FailRequests(mockserver.RefreshPath, http.StatusServiceUnavailable, mockserver.Always)
	fixture.runShiliu("status").AssertExitCode(6)
	fixture.service.ClearFaults()
	fixture.RunCommand(harness.BuildShiliuCommand(fixture.service, "status")...).AssertSuccess()
	fixture.service.RejectNewTokens(true)
	rejected := fixture.beginLogin()
	fixture.approveLogin(rejected)
	fixture.finishLogin(rejected).AssertExitCode(1)
	fixture.service.RevokeAll()
	assertFields(t, getConnectionStatus(agent), "code=AUTH_EXPIRED")
	fixture.RunWithInput(fixture.service.NewAPIKey(), fixture.buildCommand("login", "--legacy-api-key")...).
		AssertSuccess()
	fixture.runShiliu("logout").AssertSuccess()
	agent.Wait().AssertSuccess()
	fixture.runShiliu("journal", "dump").AssertSuccess()
	fixture.runShiliu("journal", "runs").AssertSuccess()
	fixture.assertNoSecretLeaked(nil)
}

func TestKeysQueriesAndArgumentsAreNotLeaked(t *testing.T) {
	t.Parallel()
	const query, argument = "query-canary", "argument-canary"
	fixture := newPresetFixture(t, mockserver.Options{})
	url := fixture.service.GetURL() + "?key=" + query
	fixture.RunWithInput(fixture.service.NewAPIKey(), "mcp-connect", "secret", "set", "KEY").AssertSuccess()
	fixture.RunCommand("mcp-connect", "add", "docs", url, "--header", "Authorization: Bearer ${secret:KEY}").
		AssertSuccess()
	fixture.RunCommand("mcp-connect", "add", "literal", url, "--header",
		"Authorization: Bearer "+fixture.service.NewAPIKey()).AssertSuccess()
	fixture.RunCommand("mcp-connect", "secret", "set", "KEY", fixture.service.NewAPIKey()).AssertExitCode(2)
	fixture.RunCommand("mcp-connect", "tools", url+"-2").AssertExitCode(5)
	fixture.RunWithInput(fixture.service.NewAPIKey(), "mcp-connect", "login", url+"-2", "--legacy-api-key").
		AssertSuccess()
	agent := fixture.StartAgent("mcp-connect", "mcp", "docs")
	agent.Initialize()
	assertFields(t, agent.CallTool("get_account_balance", `{}`), "result.structuredContent.balance=4200")
	fixture.service.FailRequests("tools/call", http.StatusBadGateway, 1)
	assertFields(t, agent.CallTool("echo", `{"text":"`+argument+`"}`), "result.isError=true")
	agent.Wait().AssertSuccess()
	for _, args := range []string{
		"list", "list --json", "status docs", "status docs --json", "secret list", "journal dump",
	} {
		fixture.RunCommand(strings.Fields("mcp-connect " + args)...).AssertSuccess()
	}

	fixture.assertNoSecretLeaked(nil)
	fixture.assertNoSecretLeaked([]string{query, argument})
	harness.AssertNoError(t,
		filepath.WalkDir(fixture.GetStatePath(), func(path string, _ fs.DirEntry, err error) error {
			assertOwnerOnly(t, path)
			return err
		}))
}
