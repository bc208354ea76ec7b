package install

import (
	"context"

	"mcp-connect/internal/agents/command"
	"mcp-connect/internal/app/state"
	"mcp-connect/internal/config/statedir"
)

// UpgradeProgramCopies replaces the older copies of the programs in the state directory, which
// agents' entries start. runningProgram is the name of this program. It returns an error for each
// copy that remains outdated.
func UpgradeProgramCopies(ctx context.Context, dirs statedir.Dirs, runningProgram string) (errs []error) {
	for _, name := range []string{"mcp-connect", state.Preset.Name} {
		if err := command.UpgradeCopy(ctx, dirs.GetBinDir(), name, name == runningProgram); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}
