package cli

import (
	"cmp"
	"strings"

	"mcp-connect/internal/app/skillsync"
)

type skillRefreshCommand struct {
	Force  bool `help:"Ignore the cooldown. An unregistered copy is still not changed."`
	DryRun bool `help:"Show what would be checked, without fetching or writing anything."`
}

func (*skillRefreshCommand) Help() string {
	return formatExamples("skill refresh", "skill refresh --force")
}

// Run fails only if it is interrupted: agents run it before each task, and an outdated
// skill must not block them.
func (c *skillRefreshCommand) Run(a *app) error {
	var result skillsync.RefreshResult
	if host, err := a.openHost(); err != nil {
		result = skillsync.NewFailedRefreshResult(err)
	} else {
		result = skillsync.RefreshSkills(a.ctx, host, skillsync.RefreshRequest{Force: c.Force, DryRun: c.DryRun})
	}
	if err := a.ctx.Err(); err != nil {
		return err
	}
	if a.JSON {
		a.PrintJSON(result)
		return nil
	}
	for _, check := range result.Checks {
		title := cmp.Or(string(check.Target.Directory), "Skill refresh")
		a.PrintWrapped("%s: %s: %s", title, strings.ReplaceAll(check.Status, "_", " "), check.Message)
		if check.Action != "" {
			a.PrintWrapped("Next: %s", check.Action)
		}
		a.printSkillBackup(check.Backup)
	}
	a.printUnregisteredSkills(result.UnregisteredCopies)
	return nil
}
