package e2e

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"mcp-connect/internal/auth/credentials"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestNoKeyringStopsLoginUntilTheFileStoreIsChosen(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{}).withoutKeyring()
	failure := fixture.runShiliu("login", "--no-wait").AssertExitCode(5).ParseStderr()
	assertErrorReport(t, failure, "CREDENTIAL_UNAVAILABLE")
	assertContains(t, failure.GetString("action"), "--store file")
	fixture.assertRequestCount(mockserver.CodePath, 0)
	if _, err := os.Stat(fixture.GetStatePath("credentials")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the file store was used without --store file: %v", err)
	}

	fixture.LogInToShiliu(fixture.service, "--store", "file")
	fixture.runShiliu("logout").AssertSuccess()
	fixture.LogInToShiliu(fixture.service)
	assertFields(t, fixture.runShiliu("status").AssertSuccess().ParseStdout(), "credentialStore=file")
}

func TestUnreadableKeyringIsNotLoggedOut(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{}).withoutKeyring()
	fixture.moveLoginToKeyring()
	status := fixture.runShiliu("status").AssertExitCode(5)
	assertErrorReport(t, status.ParseStderr(), "CREDENTIAL_UNAVAILABLE")
	assertFields(t, status.ParseStdout(), "loginRequired=", "credentialStore=keyring")
	assertErrorReport(t, fixture.runShiliu("logout").AssertExitCode(5).ParseStderr(), "CREDENTIAL_UNAVAILABLE")
	assertFields(t, fixture.runShiliu("status").ParseStdout(), "credentialStore=keyring")
}

func TestLargeTokenInTheFileStore(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{MinTokenLength: 6 << 10})
	fixture.service.ExpireAccessTokens()
	fixture.runShiliu("tools").AssertSuccess()
	fixture.runShiliu("logout").AssertSuccess()
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, RefreshCount: 1})
}

func TestAPIKeyLogin(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	login := fixture.buildCommand("login", "--legacy-api-key")
	assertErrorReport(t, fixture.RunWithInput("", login...).AssertExitCode(2).ParseStderr(), "CONFIG_INVALID")
	assertErrorReport(t, fixture.RunWithInput("Bearer key", login...).AssertExitCode(2).ParseStderr(), "CONFIG_INVALID")
	assertErrorReport(t, fixture.RunWithInput("wrong", login...).AssertExitCode(1).ParseStderr(), "LOGIN_FAILED")
	fixture.runShiliu("tools").AssertExitCode(5)

	assertFields(t, fixture.RunWithInput("\uFEFF"+fixture.service.NewAPIKey()+"\r\n", login...).
		AssertSuccess().ParseStdout(), "status=success", "tool_count=5")
	assertFields(t, fixture.runShiliu("status").AssertSuccess().ParseStdout(), "credentialSource=legacy_api_key",
		"credentialExpiresAt=null")
	fixture.service.RevokeAll()
	assertErrorReport(t, fixture.runShiliu("tools").AssertExitCode(5).ParseStderr(), "AUTH_EXPIRED")
}

func TestPresetKeyFromTheEnvironment(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	withKey := fixture.withVariables("SHILIU_AI_API_KEY=" + fixture.service.NewAPIKey())
	assertFields(t, withKey.runShiliu("status").AssertSuccess().ParseStdout(), "credentialSource=legacy_api_key",
		"credentialStore=")
	assertErrorReport(t, withKey.RunCommand("mcp-connect", "tools", fixture.service.GetURL(), "--json").
		AssertExitCode(5).ParseStderr(), "LOGIN_REQUIRED")
	fixture.runShiliu("tools").AssertExitCode(5)

	withKey.runShiliu("login", "--legacy-api-key").AssertSuccess()
	fixture.runShiliu("tools").AssertSuccess()
}

func TestTwoAccountsAtOneURLAreIsolated(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	for _, name := range []string{"personal", "work"} {
		fixture.service.RevokeAll() // so that only the last key works
		fixture.RunCommand("mcp-connect", "add", name, fixture.service.GetURL()).AssertSuccess()
		assertErrorReport(t, fixture.RunCommand("mcp-connect", "tools", name, "--json").AssertExitCode(5).ParseStderr(),
			"LOGIN_REQUIRED")
		fixture.RunWithInput(fixture.service.NewAPIKey(), "mcp-connect", "login", name, "--legacy-api-key").
			AssertSuccess()
	}
	assertErrorReport(t, fixture.RunCommand("mcp-connect", "tools", "personal", "--json").
		AssertExitCode(5).ParseStderr(), "AUTH_EXPIRED")
	fixture.RunCommand("mcp-connect", "logout", "personal").AssertSuccess()
	fixture.RunCommand("mcp-connect", "tools", "work").AssertSuccess()
	assertSequence(t, "logins", fixture.RunCommand("mcp-connect", "list", "--json").
		AssertSuccess().ParseStdout().GetStrings("servers", "logged_in"), "false", "true")
}

func TestBridgeWithFewVariablesFindsTheTerminalsLogin(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	otherDirectory := t.TempDir()
	fixture.WithEnv("XDG_CONFIG_HOME="+otherDirectory, "XDG_STATE_HOME="+otherDirectory,
		"XDG_DATA_HOME="+otherDirectory, "XDG_CACHE_HOME="+otherDirectory).LogInToShiliu(fixture.service)

	agent := fixture.WithoutEnv(credentials.StoreVariable, "TMPDIR").
		StartAgent(harness.BuildShiliuCommand(fixture.service, "mcp")...)
	agent.Initialize()
	assertAddSucceeds(t, agent)
}

func TestUnsetPlaceholderIsNeverSent(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	fixture.RunCommand("mcp-connect", "add", "variable", fixture.service.GetURL(), "--header",
		"Authorization: Bearer ${DOCS_KEY}").AssertSuccess()
	fixture.RunCommand("mcp-connect", "add", "secret", fixture.service.GetURL(), "--header",
		"Authorization: Bearer ${secret:DOCS_KEY}").AssertSuccess()
	for _, name := range []string{"variable", "secret"} {
		failure := fixture.RunCommand("mcp-connect", "tools", name, "--json").AssertExitCode(2).ParseStderr()
		assertErrorReport(t, failure, "CONFIG_INVALID")
		assertContains(t, failure.GetString("message"), "DOCS_KEY")
	}
	assertFields(t, fixture.RunCommand("mcp-connect", "mcp", "variable").AssertExitCode(2).ParseStderr(),
		"code=CONFIG_INVALID", "fatal=true")
	agent := fixture.StartAgent("mcp-connect", "mcp", "secret")
	agent.Initialize()
	assertErrorReport(t, agent.CallTool("add", `{"a":2,"b":3}`).GetJSON("result.structuredContent"), "CONFIG_INVALID")
	fixture.assertRequestCount(mockserver.MCPPath, 0)

	fixture.RunWithInput(fixture.service.NewAPIKey(), "mcp-connect", "secret", "set", "DOCS_KEY").AssertSuccess()
	assertAddSucceeds(t, agent)
}
