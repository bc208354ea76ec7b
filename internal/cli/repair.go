package cli

import (
	"os"

	"mcp-connect/internal/app/launch"
	"mcp-connect/internal/app/repair"
	"mcp-connect/internal/platform/termtext"
)

type repairCommand struct {
	serverArg
	CacheEntry string `placeholder:"DIR" help:"Repair this CACHE/_npx/HEX directory, which must be the server's."`
	DryRun     bool   `help:"Check and show the entry, without starting or changing anything."`
	launchFlags
}

func (*repairCommand) Help() string {
	return formatExamples(
		"repair memory --dry-run",
		"repair memory",
		"repair memory --launch-file ~/.cursor/mcp.json --npm-cache ~/agent/npm-cache",
	)
}

// Run prints the result of a failed repair too, because it may name a backup.
func (c *repairCommand) Run(a *app) error {
	host, err := a.openHost()
	if err != nil {
		a.printRepairResult(repair.NewFailedResult(err))
		return err
	}
	result, err := repair.RepairEntry(a.ctx, host, repair.Request{
		Selector:   a.newSelector(c.Server),
		Launch:     launch.Options(c.launchFlags),
		CacheEntry: c.CacheEntry,
		DryRun:     c.DryRun,
		Output:     a.newRepairOutput(),
	})
	a.printRepairResult(result)
	return err
}

func (a *app) newRepairOutput() repair.Output {
	var output repair.Output
	if a.IsStderrTerminal {
		output.ReportProgress = func(message string) { a.printNotice("%s", message) }
	}
	if a.ServerStderr {
		output.Stderr = os.Stderr
	}
	return output
}

func (a *app) printRepairResult(result repair.Result) {
	if a.JSON {
		a.PrintJSON(result)
		return
	}
	if result.CacheEntry != "" {
		a.PrintLine("Cache entry: %s", result.CacheEntry)
	}
	for _, problem := range result.Problems {
		a.PrintLine("Damage: %v", problem)
	}
	if result.Backup != "" {
		a.PrintLine("Backup: %s", result.Backup)
	}
	a.printDataFiles(result)
	if result.ReloadRequired {
		a.PrintLine("Repaired: the server starts, and lists %s.",
			termtext.FormatCount(result.LaunchProbe.ToolCount, "tool"))
	}
	if result.OK {
		a.PrintLine("Next: %s", result.Action)
	}
}

func (a *app) printDataFiles(result repair.Result) {
	if result.RestoreResult == nil {
		for _, name := range result.DataFiles {
			a.PrintLine("Data file that a repair restores: %s", name)
		}
		return
	}
	for _, name := range result.Restored {
		a.PrintLine("Restored: %s", name)
	}
	for _, path := range result.Unrestored {
		a.PrintLine("Changed since the install, and only in the backup: %s", path)
	}
}
