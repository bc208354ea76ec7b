//go:build unix

package e2e

import (
	"maps"
	"os"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestRotatedTokenIsSavedAfterAFailedWrite(t *testing.T) {
	t.Parallel()
	for name, savesAtExit := range map[string]bool{"at exit": true, "on a later call": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture := newLoggedInFixture(t, mockserver.Options{})
			agent := fixture.startBridge()
			assertAddSucceeds(t, agent)
			store, movedStore := fixture.GetStatePath("credentials"), fixture.GetStatePath("moved")
			spentFiles := readFileTree(t, store)

			// Every write fails from the exchange until a call has used the new token.
			fixture.service.ExpireAccessTokens()
			fixture.service.BlockRequests(mockserver.RefreshPath, 1)
			request := agent.SendRequest("tools/list", `{}`)
			fixture.waitForRequest(mockserver.RefreshPath)
			harness.AssertNoError(t, os.Rename(store, movedStore))
			harness.AssertNoError(t, os.WriteFile(store, nil, 0o600))
			fixture.service.ClearFaults()
			agent.WaitForResponse(request)
			assertAddSucceeds(t, agent)
			harness.AssertNoError(t, os.Remove(store))
			harness.AssertNoError(t, os.Rename(movedStore, store))

			if savesAtExit {
				agent.Wait().AssertSuccess()
			} else {
				harness.WaitUntil(t, "a call to save the token", func() bool {
					assertAddSucceeds(t, agent)
					return !maps.Equal(readFileTree(t, store), spentFiles)
				})
			}
			fixture.runShiliu("tools").AssertSuccess()
			fixture.assertGrantStats(mockserver.GrantStats{IssuedCount: 1, ActiveCount: 1, RefreshCount: 1})
		})
	}
}
