package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func (f *presetFixture) dumpJournal(filters ...string) string {
	f.t.Helper()
	return f.RunCommand(append([]string{"mcp-connect", "journal", "dump"}, filters...)...).AssertSuccess().Stdout
}

func TestJournalRecordsEachFlow(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	follower := fixture.StartProcess("mcp-connect", "journal", "dump", "--follow")
	follower.WaitForOutput(`"to":"active"`)
	fixture.service.ExpireAccessTokens()
	fixture.runShiliu("tools").AssertSuccess()
	fixture.runShiliu("logout").AssertSuccess()
	follower.WaitForOutput(`"to":"cleared"`)

	for flow, states := range map[string][]string{
		"login":   {"requested", "pending", "granted", "verified", "active"},
		"refresh": {"locked", "reread", "exchanged", "saved"},
		"logout":  {"requested", "revoked", "cleared"},
	} {
		assertSequence(t, flow, slices.Compact(getFieldOfLines(fixture.dumpJournal("--flow", flow), "to")), states...)
	}
	runs := fixture.runShiliu("journal", "runs").AssertSuccess().ParseStdout()
	assertSequence(t, "flows", runs.GetStrings("runs", "flow"), "logout", "refresh", "login")
	assertSequence(t, "statuses", runs.GetStrings("runs", "status"), "done", "done", "done")
	assertSequence(t, "one run",
		slices.Compact(getFieldOfLines(fixture.dumpJournal("--run", runs.GetString("runs.1.id")), "flow")), "refresh")
	if fixture.dumpJournal("--server", "shiliu", "--since", "1d") != fixture.dumpJournal() ||
		fixture.dumpJournal("--server", "other")+fixture.dumpJournal("--since", "1ns") != "" {
		t.Error("--server or --since picks the wrong records")
	}
}

func TestCallsAreAudited(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	fixture.runShiliu("call", "fail").AssertExitCode(1)
	agent := fixture.startBridge()
	assertAddSucceeds(t, agent)
	agent.Wait().AssertSuccess()

	var calls []string
	for line := range strings.Lines(fixture.dumpJournal()) {
		if record := harness.JSON(line); record.GetString("action") == "tool_call" {
			calls = append(calls,
				strings.Join([]string{
					record.GetString("interface"), record.GetString("name"), record.GetString("outcome"),
					record.GetString("arguments"),
				}, " "))
		}
	}
	assertSequence(t, "audited calls", calls, "cli fail error ", `bridge add ok ["a","b"]`)
}

func TestResumeFinishesAnInterruptedLogout(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	fixture.service.BlockRequests(mockserver.RevokePath, 1)
	logout := fixture.StartProcess(fixture.buildCommand("logout")...)
	fixture.waitForRequest(mockserver.RevokePath)
	assertFields(t, fixture.runShiliu("journal", "runs").AssertSuccess().ParseStdout(), "runs.0.flow=logout",
		"runs.0.status=active")
	assertFields(t, fixture.runShiliu("journal", "resume").AssertSuccess().ParseStdout(), "runs=[]")
	logout.Kill()

	assertFields(t, fixture.runShiliu("journal", "runs").AssertSuccess().ParseStdout(), "runs.0.status=interrupted")
	assertFields(t, fixture.runShiliu("journal", "resume").AssertSuccess().ParseStdout(), "runs.0.state=cleared",
		"runs.0.status=done")
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1})
	fixture.runShiliu("tools").AssertExitCode(5)
}

func TestAbandonRollsBackAPendingLogin(t *testing.T) {
	t.Parallel()
	fixture := newPresetFixture(t, mockserver.Options{})
	login := fixture.beginLogin()
	runs := fixture.runShiliu("journal", "runs").AssertSuccess().ParseStdout()
	assertFields(t, runs, "runs.0.state=pending", "runs.0.status=parked")
	assertFields(t, fixture.runShiliu("journal", "abandon", runs.GetString("runs.0.id")).AssertSuccess().ParseStdout(),
		"runs.0.status=abandoned")
	for path := range readFileTree(t, fixture.GetStatePath("credentials")) {
		t.Errorf("%s was not deleted", path)
	}
	assertErrorReport(t, fixture.finishLogin(login).AssertExitCode(1).ParseStderr(), "LOGIN_EXPIRED")
	assertFields(t, fixture.beginLogin(), "reused_session=")
}

func TestCorruptJournalIsQuarantinedAndTheLoginIsKept(t *testing.T) {
	t.Parallel()
	for name, corrupt := range map[string]func(string) string{
		"truncated": func(whole string) string { return whole[:2*os.Getpagesize()+100] },
		"garbage":   func(whole string) string { return strings.Repeat("garbage!", len(whole)/8) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture := newLoggedInFixture(t, mockserver.Options{})
			path := fixture.GetStatePath("journal.db")
			corrupted := corrupt(readFile(t, path))
			writeFixture(t, path, corrupted)
			warning := fixture.runShiliu("tools").AssertSuccess().ParseStderr()
			assertFields(t, warning, "warning=JOURNAL_RESET")
			_, quarantinePath, _ := strings.Cut(warning.GetString("message"), "The old one is ")
			if readFile(t, quarantinePath) != corrupted {
				t.Error("the quarantined file differs from the corrupt journal")
			}
			if again := fixture.runShiliu("tools").AssertSuccess(); again.Stderr != "" {
				t.Errorf("a second warning from %s", again)
			}

			agent := fixture.startBridge()
			assertAddSucceeds(t, agent)
			writeFixture(t, path, corrupted)
			assertAddSucceeds(t, agent)
			agent.WaitForOutput("JOURNAL_RESET")
			assertFields(t, getConnectionStatus(agent), "status=ready")
		})
	}
}
