//go:build crash

package crash

import (
	"testing"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// The service has rotated the refresh token, and the new one is not yet stored.
var refreshTokenLost = errorCodes{"refresh/spent#1": apperror.AuthExpired, "atomicfile/drafted#1": apperror.AuthExpired}

const refreshedOnceSnapshot = "connected, slots [login], QR codes 0, grants 1, active 1, refreshes 1, reuses 0"

var _ = registerScenarios(
	scenario{
		name: "refresh-when-due",
		setUp: func(t *testing.T, home *harness.Home) script {
			account := newAccount(t, home, mockserver.Options{TokenLifetime: time.Minute})
			account.logIn()
			account.service.SetTokenLifetime(time.Hour)
			return account.newScript(account.newCommand("tools"))
		},
		expectedSnapshot: refreshedOnceSnapshot,
		tokenLostAt:      refreshTokenLost,
	},
	scenario{
		name: "refresh-after-401",
		setUp: func(t *testing.T, home *harness.Home) script {
			account := newAccount(t, home, mockserver.Options{})
			account.logIn()
			account.service.ExpireAccessTokens()
			return account.newScript(account.newCommand("tools"))
		},
		expectedSnapshot: refreshedOnceSnapshot,
		// The first file to be written is the challenge of the 401.
		tokenLostAt: errorCodes{"refresh/spent#1": apperror.AuthExpired, "atomicfile/drafted#2": apperror.AuthExpired},
	},
)
