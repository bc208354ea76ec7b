package e2e

import (
	"os"
	"strings"
	"testing"

	"mcp-connect/internal/app/state"
	"mcp-connect/internal/auth"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
)

// Nothing here connects to a server, so it does not matter that the token has expired.
// The config keeps records for a century.
func TestFormat1StillOpens(t *testing.T) {
	t.Parallel()
	home := harness.New(t)
	harness.AssertNoError(t, os.CopyFS(home.GetStatePath(), os.DirFS("../../../testdata/format1/state")))
	runJSON := func(args ...string) harness.JSON {
		t.Helper()
		return home.RunCommand(append([]string{"mcp-connect", "--json"}, args...)...).AssertSuccess().ParseStdout()
	}

	assertFields(t, runJSON("list"), "servers.0.name=keyed", "servers.1.logged_in=false", "servers.2.name=work",
		"servers.2.default=true", "servers.2.logged_in=true")
	assertFields(t, runJSON("secret", "list"), `secrets=["key"]`)
	runs := runJSON("journal", "runs")
	assertSequence(t, "flows", runs.GetStrings("runs", "flow"), "login", "batch", "skill", "refresh", "login")
	assertSequence(t, "statuses", runs.GetStrings("runs", "status"), "parked", "interrupted", "done", "done", "done")

	// A write prunes, and is where a later release would convert the file.
	assertFields(t, runJSON("approve", "work", "add", "--revoke"), "status=revoked")
	assertFields(t, runJSON("approve", "work"), `approvals=[{"kind":"path","pattern":"/home/me/app/.env"}]`)
	assertFields(t, runJSON("skill", "list"), "installations.0.installPath=/home/me/.agents/skills/docs",
		"installations.0.agent=codex", "installations.0.registered=true")
	assertFields(t, runJSON("audit", "--server", "work"),
		"records.3.name=add", `records.3.arguments=["a","b"]`, "records.3.outcome=ok", "records.5.name=fail",
		"records.5.outcome=blocked")
	records := strings.Count(home.RunCommand("mcp-connect", "journal", "dump").AssertSuccess().Stdout, "\n")
	if records != 30 {
		t.Errorf("the journal has %d records, expected 30", records)
	}

	host, err := state.Open(state.Options{Home: home.Dir})
	harness.AssertNoError(t, err)
	defer host.Close()
	server := func(name string) *state.Server {
		opened, err := host.OpenServer(config.Selector{Server: name})
		harness.AssertNoError(t, err)
		return opened
	}
	withKey, err := server("keyed").ExpandEntry(t.Context())
	harness.AssertNoError(t, err)
	login, err := auth.NewSlots(host.Vault, server("work").Config.GetAccountKey()).Active.LoadValue(t.Context())
	harness.AssertNoError(t, err)
	attempt, err := auth.NewSlots(host.Vault, server("later").Config.GetAccountKey()).Pending.LoadValue(t.Context())
	harness.AssertNoError(t, err)
	assertSequence(t, "secrets", []string{
		withKey.Headers["X-Key"], login.AccessToken, login.RefreshToken, login.Client.ID, attempt.DeviceCode,
	},
		"invented-secret", "access_X2O56FH4FTYSIGOAFF626FNICF", "refresh_UTIYOFZCKDE4LSPSBAHCYNCI2N",
		"client-7FIXWOD6KGRDZG5OZFQOMRTENH", "code_UD3ZLDXD3BVOQS4UTFCZR7IUOX")
	assertSequence(t, "blocked tools", host.Config.Policy.BlockedPatterns, "*:fail")
}
