package e2e

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"syscall"
	"testing"
	"time"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// newExpiringTokenFixture has a token that is due for a refresh. The next token is valid for an hour.
func newExpiringTokenFixture(t *testing.T) *presetFixture {
	t.Helper()
	fixture := newLoggedInFixture(t, mockserver.Options{TokenLifetime: 59 * time.Second})
	fixture.service.SetTokenLifetime(time.Hour)
	return fixture
}

// waitForLockWaiters blocks until expectedCount of processes are blocked on a file lock. On a system
// without /proc/locks, it sleeps for a fixed time instead.
func waitForLockWaiters(t *testing.T, processes []*harness.Process, expectedCount int) {
	t.Helper()
	const lockTablePath = "/proc/locks"
	if _, err := os.Stat(lockTablePath); err != nil {
		time.Sleep(200 * time.Millisecond)
		return
	}
	harness.WaitUntil(t, "the processes to block on a file lock", func() bool {
		lockTable := readFile(t, lockTablePath)
		waiterCount := 0
		for _, process := range processes {
			if regexp.MustCompile(fmt.Sprintf(`-> +FLOCK +\w+ +\w+ +%d `, process.GetPID())).MatchString(lockTable) {
				waiterCount++
			}
		}
		return waiterCount >= expectedCount
	})
}

func TestSixteenProcessesRefreshOnce(t *testing.T) {
	t.Parallel()
	fixture := newExpiringTokenFixture(t)
	fixture.service.BlockRequests(mockserver.RefreshPath, 1)
	const processCount = 16
	var processes []*harness.Process
	for range processCount {
		processes = append(processes, fixture.StartProcess(fixture.buildCommand("tools")...))
	}
	fixture.waitForRequest(mockserver.RefreshPath)
	waitForLockWaiters(t, processes, processCount-1) // each has read the old token
	fixture.service.ClearFaults()
	for _, process := range processes {
		assertFields(t, process.Wait().AssertSuccess().ParseStdout(), "count=5")
	}
	fixture.assertRequestCount(mockserver.RefreshPath, 1)
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, ActiveCount: 1, RefreshCount: 1})
}

func TestBridgesRefusedTogetherRefreshOnce(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	requestIDs := map[*harness.Agent]string{}
	for range 5 {
		agent := fixture.startBridge()
		assertAddSucceeds(t, agent)
		requestIDs[agent] = ""
	}
	fixture.service.ExpireAccessTokens()
	for agent := range requestIDs {
		requestIDs[agent] = agent.SendRequest("tools/list", `{}`)
	}
	for agent, id := range requestIDs {
		agent.WaitForResponse(id)
		assertAddSucceeds(t, agent)
	}
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, ActiveCount: 1, RefreshCount: 1})
}

func TestTerminatedRefreshIsStillSaved(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	for _, command := range []string{"tools", "mcp"} {
		fixture := newExpiringTokenFixture(t)
		fixture.service.BlockRequests(mockserver.RefreshPath, 1)
		process := fixture.StartAgent(fixture.buildCommand(command)...)
		process.SendRequest("tools/list", `{}`)
		fixture.waitForRequest(mockserver.RefreshPath)
		process.SendSignal(syscall.SIGTERM)
		time.Sleep(100 * time.Millisecond) // a process that does not await its refresh would exit in this time
		fixture.service.ClearFaults()
		process.Wait()

		assertFields(t, fixture.runShiliu("status").AssertSuccess().ParseStdout(), "credentialRefreshed=false")
		fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, ActiveCount: 1, RefreshCount: 1})
	}
}

func TestFailedRefreshKeepsTheCredentials(t *testing.T) {
	t.Parallel()
	fixture := newExpiringTokenFixture(t)
	fixture.service.FailRequests(mockserver.RefreshPath, http.StatusServiceUnavailable, mockserver.Always)
	// The old token has not expired yet.
	assertFields(t, fixture.runShiliu("status").AssertSuccess().ParseStdout(), "credentialRefreshed=false")

	fixture.service.ExpireAccessTokens()
	failure := fixture.runShiliu("tools").AssertExitCode(6).ParseStderr()
	assertErrorReport(t, failure, "REMOTE_UNAVAILABLE")
	assertFields(t, failure, "status=network_error")

	fixture.service.ClearFaults()
	assertFields(t, fixture.runShiliu("status").AssertSuccess().ParseStdout(), "credentialRefreshed=true")
	fixture.assertRequestCount(mockserver.CodePath, 1)
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, ActiveCount: 1, RefreshCount: 1})
}

func TestBridgeBacksOffFromAFailingRefresh(t *testing.T) {
	t.Parallel()
	const calls = 30
	fixture := newLoggedInFixture(t, mockserver.Options{})
	fixture.service.ExpireAccessTokens()
	fixture.service.FailRequests(mockserver.RefreshPath, http.StatusServiceUnavailable, mockserver.Always)
	agent := fixture.startBridge()
	for range calls {
		assertBlocked(t, agent, "remote_unavailable", "REMOTE_UNAVAILABLE")
	}
	if count := fixture.service.CountRequests(mockserver.RefreshPath); count > calls/3 {
		t.Errorf("%d calls caused %d refreshes", calls, count)
	}
	fixture.service.ClearFaults()
	harness.WaitUntil(t, "the bridge to recover", func() bool {
		return getConnectionStatus(agent).GetString("status") == "ready"
	})
	assertAddSucceeds(t, agent)
}

func TestRefreshTokenIsKeptWithoutRotation(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{NoRotation: true})
	for range 2 {
		fixture.service.ExpireAccessTokens()
		assertFields(t, fixture.runShiliu("status").AssertSuccess().ParseStdout(), "credentialRefreshed=true")
	}
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, ActiveCount: 1, RefreshCount: 2})
}

func TestExpiryIsAbsolute(t *testing.T) {
	t.Parallel()
	earliest := time.Now().Add(time.Hour - time.Second)
	fixture := newLoggedInFixture(t, mockserver.Options{TokenLifetime: time.Hour})
	latest := time.Now().Add(time.Hour)
	var expiry time.Time
	harness.AssertNoError(t,
		fixture.runShiliu("status").AssertSuccess().ParseStdout().GetJSON("credentialExpiresAt").Decode(&expiry))
	if expiry.Before(earliest) || expiry.After(latest) {
		t.Errorf("the token expires at %v, expected between %v and %v", expiry, earliest, latest)
	}
}

func TestInvalidGrantIsTriedOnce(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	fixture.service.RevokeAll()
	for range 2 {
		status := fixture.runShiliu("status").AssertExitCode(5)
		assertErrorReport(t, status.ParseStderr(), "AUTH_EXPIRED")
		assertFields(t, status.ParseStdout(), "loginRequired=true", "credential=false")
	}
	fixture.assertRequestCount(mockserver.RefreshPath, 1)
}

// The bridge is refused twice: with its own token, and with the one in the store.
func TestStaleTokenOfAnotherProcessRequiresNoLogin(t *testing.T) {
	t.Parallel()
	fixture := newLoggedInFixture(t, mockserver.Options{})
	agent := fixture.startBridge()
	assertAddSucceeds(t, agent)
	fixture.service.ExpireAccessTokens()
	fixture.runShiliu("status").AssertSuccess()
	fixture.service.ExpireAccessTokens()

	response := agent.CallMethod("prompts/get", `{"name":"any"}`)
	if response.GetString("error.data.code") == "AUTH_EXPIRED" {
		t.Errorf("expected no AUTH_EXPIRED, got %s", response)
	}
	assertAddSucceeds(t, agent)
	fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, ActiveCount: 1, RefreshCount: 2})
}

func TestRefreshSucceedsWithoutTheJournal(t *testing.T) {
	t.Parallel()
	fixture := newExpiringTokenFixture(t)
	harness.AssertNoError(t, os.Remove(fixture.GetStatePath("journal.db")))
	harness.AssertNoError(t, os.Mkdir(fixture.GetStatePath("journal.db"), 0o700))
	assertFields(t, fixture.runShiliu("status").AssertSuccess().ParseStdout(), "credentialRefreshed=true")
	assertFields(t, fixture.runShiliu("status").AssertSuccess().ParseStdout(), "credentialRefreshed=false")
}
