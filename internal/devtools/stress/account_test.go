//go:build stress && linux

package stress

import (
	"context"
	"math/rand/v2"
	"strings"
	"time"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/internal/platform/retry"
	"mcp-connect/journal"
)

// An account is a login at a service.
type account struct {
	*mockserver.Service
	serverArgs     []string // the arguments that select the server
	lostLoginCount int
}

// injectFaults restarts the service about every 15 s, and expires its access tokens about every 5 s.
func (f *soakFixture) injectFaults(ctx context.Context, a *account) {
	for retry.Sleep(ctx, time.Second) {
		f.replaceLostLogin(a)
		switch n := rand.N(15); {
		case n == 0:
			a.Stop()
			time.Sleep(rand.N(time.Second))
			harness.AssertNoError(f.t, a.Restart())
			f.countEvent("restart")
		case n <= 3:
			a.ExpireAccessTokens()
		}
	}
}

// replaceLostLogin logs in again if the service has revoked the grant because a rotated token was reused.
// That is allowed only if the new token never reached the store: the refresh was killed during the
// exchange, or a restart dropped the response.
func (f *soakFixture) replaceLostLogin(a *account) {
	if a.GetGrantStats().ActiveCount > 0 {
		return
	}
	var cause string
	for _, r := range f.readJournal("--flow", "refresh", "--server", a.serverArgs[0]) {
		f.mu.Lock()
		killed := f.killedPIDs[r.PID]
		f.mu.Unlock()
		switch transition := r.Transition; {
		case transition.To == "exchanged":
			cause = ""
		case transition.To == "reread" && killed:
			cause = "login lost to a kill in the rotation window"
		case transition.From == "reread" && transition.Code == "REMOTE_UNAVAILABLE" && cause == "":
			cause = "login lost to a restart in the rotation window"
		}
	}
	if cause == "" {
		f.t.Errorf("the login to %s was lost outside the rotation window", a.serverArgs[0])
	} else {
		f.countEvent(cause)
	}
	a.lostLoginCount++
	// The stored login appears valid until a process has received an error for it.
	f.runJSON(append([]string{"status"}, a.serverArgs...)...)
	f.RunCommand(f.startApprovedLogin(a.Service, a.serverArgs...)...).AssertSuccess()
}

func (f *soakFixture) assertSingleLogin(a *account) {
	a.SetTokenLifetime(time.Hour)
	a.ExpireAccessTokens()
	f.runJSON(append([]string{"status"}, a.serverArgs...)...) // detects a loss since the last check
	f.replaceLostLogin(a)
	grants := a.GetGrantStats()
	f.t.Logf("%s: %+v, of which lost in the rotation window: %d", a.serverArgs[0], grants, a.lostLoginCount)
	if grants.IssuedCount != 1+a.lostLoginCount || grants.ActiveCount != 1 || grants.RefreshCount == 0 {
		f.t.Error("expected one grant plus one per lost login, one active grant, and at least one refresh")
	}
}

func (f homeFixture) readJournal(filter ...string) (records []journal.Record) {
	dump := f.runJSON(append([]string{"journal", "dump"}, filter...)...).AssertSuccess().Stdout
	for line := range strings.Lines(dump) {
		var r journal.Record
		harness.AssertNoError(f.t, harness.JSON(line).Decode(&r))
		records = append(records, r)
	}
	return records
}
