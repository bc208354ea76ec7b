package skillsync

import (
	"errors"
	"time"

	"mcp-connect/internal/app/state"
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/skills"
	"mcp-connect/steps"
)

// The values of Check.Status.
const (
	statusChecked = "checked"
	statusFailed  = "failed"
	statusSkipped = "skipped"
	statusDryRun  = "dry_run"
)

// The values of Check.Reason, which are those of the preset's npm CLI.
const (
	reasonUnregistered = "target_not_registered"
	reasonMissing      = "target_missing"
	reasonCooldown     = "within_interval"
	reasonInProgress   = "refresh_in_progress"
)

// A Check is the outcome of a refresh for one target.
type Check struct {
	Status      string        `json:"status"`
	Reason      string        `json:"reason,omitempty"` // why it was skipped
	Target      skills.Target `json:"target,omitzero"`
	Updated     bool          `json:"updated"`
	Backup      string        `json:"backupPath,omitempty"`
	CheckedAt   time.Time     `json:"checkedAt,omitzero"`
	NextCheckAt time.Time     `json:"nextCheckAt,omitzero"`
	Code        apperror.Code `json:"code,omitempty"`
	Message     string        `json:"message"`
	Action      string        `json:"action,omitempty"`
}

// A RefreshResult holds the checks of a refresh. It embeds the one with the highest
// priority, for callers that expect a single target.
type RefreshResult struct {
	Check
	Checks             []Check           `json:"results"`
	UnregisteredCopies []state.SkillCopy `json:"unmanagedInstallations,omitempty"`
	InstallCommands    []string          `json:"installCommands,omitempty"`
}

// NewFailedRefreshResult returns the result of a refresh that err prevented from starting.
func NewFailedRefreshResult(err error) RefreshResult {
	check := newFailedCheck(skills.Target{}, err)
	return RefreshResult{Check: check, Checks: []Check{check}}
}

func newSkippedCheck(target skills.Target, reason, message string) Check {
	return Check{Status: statusSkipped, Reason: reason, Target: target, Message: message}
}

func newFailedCheck(target skills.Target, err error) Check {
	if errors.Is(err, apperror.Busy) {
		return newSkippedCheck(target, reasonInProgress, "another process is refreshing it")
	}
	failure := apperror.FromError(err)
	return Check{
		Status:  statusFailed,
		Target:  target,
		Code:    failure.Code,
		Message: failure.Message,
		Action:  failure.Action,
	}
}

// newRunCheck returns the check for a run that ended with data and err.
func newRunCheck(data steps.SkillData, err error) Check {
	check := Check{Status: statusChecked, Target: data.Target, Message: "up to date"}
	switch {
	case err != nil:
		check = newFailedCheck(data.Target, err)
	case data.Digest != "":
		check.Updated = true
		check.Message = "updated"
	}
	check.Backup = data.Backup
	return check
}

// getPriority ranks c for the summary of a RefreshResult; a higher value takes precedence.
func (c Check) getPriority() int {
	switch {
	case c.Status == statusFailed:
		return 4
	case c.Updated:
		return 3
	case c.Status == statusChecked:
		return 2
	case c.Status == statusDryRun:
		return 1
	}
	return 0
}
