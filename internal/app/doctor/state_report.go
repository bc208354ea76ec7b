package doctor

import (
	"context"

	"mcp-connect/internal/agents"
	"mcp-connect/internal/app/state"
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth/credentials"
)

// The values of StateReport.Scope.
const (
	terminalScope = "current_terminal"
	launchScope   = "specified_launch_context"
)

// A StateReport is the part of a result that concerns no particular server.
type StateReport struct {
	// Scope indicates whether the caller's own environment was checked, or the one that the request described.
	Scope           string       `json:"validation_scope"`
	CredentialStore StoreCheck   `json:"credential_store"`
	Journal         JournalCheck `json:"journal"`
	Skills          SkillCheck   `json:"skill"`
	// PolicyWarnings describe the parts of the policy that have no effect.
	PolicyWarnings []string `json:"policy_warnings,omitempty"`
	// ClientConnection is always "not_verified": only an agent can show that it has loaded an entry.
	ClientConnection string `json:"client_connection"`
}

// A StoreCheck indicates whether the credential store is writable.
type StoreCheck struct {
	Store  credentials.StoreKind `json:"store"`
	Status string                `json:"status"` // ok, unavailable or not_checked
	Error  *apperror.Error       `json:"error,omitempty"`
}

// A JournalCheck indicates whether the journal is readable, and lists the interrupted runs.
type JournalCheck struct {
	Status          string           `json:"status"` // ok, interrupted_runs or unreadable
	InterruptedRuns []InterruptedRun `json:"interrupted_runs"`
	Error           *apperror.Error  `json:"error,omitempty"`
}

// An InterruptedRun describes a run whose process ended before it did.
type InterruptedRun struct {
	ID            string `json:"id"`
	Flow          string `json:"flow"`
	Server        string `json:"server,omitempty"`
	State         string `json:"state"`
	ResumeCommand string `json:"next_command"`
}

// A SkillCheck describes the installed skills. Its JSON keys are those of the preset's npm CLI.
type SkillCheck struct {
	Status string            `json:"status"`
	Copies []state.SkillCopy `json:"installations"`
	Issues []string          `json:"issues"`
	Detail string            `json:"detail"`
}

// checkState must be called before any launch, because a bridge replaces a corrupt journal.
func (c *checker) checkState(ctx context.Context) StateReport {
	host := *c.host
	host.Journal = host.Journal.OpenReadOnly()
	report := StateReport{
		Scope:            launchScope,
		CredentialStore:  checkCredentialStore(ctx, &host, c.request.DryRun),
		Journal:          checkJournal(ctx, &host),
		Skills:           checkSkills(ctx, &host, c.resolver.AgentEnvironment),
		ClientConnection: "not_verified",
	}
	if c.request.Launch.IsZero() {
		report.Scope = terminalScope
	}
	for _, warning := range host.ListPolicyWarnings() {
		report.PolicyWarnings = append(report.PolicyWarnings, warning.Message)
	}
	return report
}

// checkCredentialStore stores a value and deletes it again, unless dryRun is set.
func checkCredentialStore(ctx context.Context, host *state.Host, dryRun bool) StoreCheck {
	store := host.Vault.GetStoreKind()
	if dryRun {
		return StoreCheck{Store: store, Status: "not_checked"}
	}
	if err := host.Vault.CheckWritable(ctx); err != nil {
		return StoreCheck{Store: store, Status: "unavailable", Error: apperror.FromError(err)}
	}
	return StoreCheck{Store: store, Status: "ok"}
}

func checkJournal(ctx context.Context, host *state.Host) JournalCheck {
	check := JournalCheck{Status: "ok", InterruptedRuns: []InterruptedRun{}}
	runs, err := host.Journal.ListUnfinishedRuns(ctx)
	if err != nil {
		check.Status = "unreadable"
		check.Error = apperror.FromError(err)
	}
	for _, run := range runs {
		if !host.IsInterrupted(run) {
			continue
		}
		check.Status = "interrupted_runs"
		check.InterruptedRuns = append(check.InterruptedRuns, InterruptedRun{
			ID:            run.ID,
			Flow:          run.Flow,
			Server:        run.Server,
			State:         run.State,
			ResumeCommand: host.FormatCommand("journal", "resume", run.ID),
		})
	}
	return check
}

func checkSkills(ctx context.Context, host *state.Host, env agents.Environment) SkillCheck {
	copies, err := host.ListSkillCopies(ctx, env)
	check := SkillCheck{Copies: copies, Issues: []string{}}
	needsRegistration := false
	for _, skillCopy := range copies {
		if status := skillCopy.GetStatus(); status != "registered" {
			check.Issues = append(check.Issues, string(skillCopy.Directory)+" is "+status)
		}
		needsRegistration = needsRegistration || !skillCopy.Registered || !skillCopy.Exists
	}
	switch {
	case err != nil:
		check.Status, check.Detail = "state_unreadable", "cannot read the registrations from the journal"
	case needsRegistration:
		check.Status, check.Detail = "registration_required", "a copy is unregistered or missing"
	case len(copies) == 0:
		check.Status, check.Detail = "not_installed", "none is installed"
	default:
		check.Status, check.Detail = "registered", "every copy is registered"
	}
	return check
}
