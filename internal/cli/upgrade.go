package cli

import (
	"slices"

	"mcp-connect/internal/app/install"
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/apperror/recovery"
	"mcp-connect/internal/config/statedir"
	"mcp-connect/internal/platform/environ"
)

// startCopyUpgrade upgrades the copies of the programs in the state directory. A bridge does that
// in the background, and waits for it only when it ends.
func (a *app) startCopyUpgrade() {
	if !a.isBridge {
		a.upgradeCopies(a.environment)
		return
	}
	done := make(chan struct{})
	environment := a.environment // `mcp --cwd` replaces it concurrently
	go func() {
		defer recovery.RecoverPanic()
		defer close(done)
		a.upgradeCopies(environment)
	}()
	a.cleanups = append(a.cleanups, func() { <-done })
}

func (a *app) upgradeCopies(environment environ.Environment) {
	dirs, err := statedir.ResolveDirs(environment, a.Home)
	if err != nil || slices.Contains(a.args, "--dry-run") {
		return
	}
	for _, err := range install.UpgradeProgramCopies(a.ctx, dirs, a.getProgramName()) {
		if !a.isBridge {
			a.printWarning(apperror.StateUnavailable, "agents still start an older version: %s",
				apperror.FromError(err).Message)
		}
	}
}
