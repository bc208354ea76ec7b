package client

import (
	"context"
	"encoding/json"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config"
	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/policy"
)

// A Policy is written as the config's is: each pattern is a server:tool glob.
type Policy struct {
	RequireApproval     bool // for tool calls and resource reads
	AutoApprovePatterns []string
	BlockedPatterns     []string
	AllowedPatterns     []string // if there are any, all other tools are blocked
}

func (p Policy) toConfig() config.Policy {
	return config.Policy{
		RequireApproval: p.RequireApproval, AutoApprovePatterns: p.AutoApprovePatterns,
		BlockedPatterns: p.BlockedPatterns, AllowedPatterns: p.AllowedPatterns,
	}
}

// A Kind is a kind of thing that can be approved.
type Kind string

// The kinds.
const (
	KindTool     = Kind(policy.Tool)
	KindResource = Kind(policy.Resource)
	KindPath     = Kind(policy.Path) // a sensitive one
)

// A Question asks whether a request may be sent. Its fields are as the caller wrote
// them, and only Text is safe for a terminal.
type Question struct {
	Server    string
	Target    string // the tool, the prompt or the resource's URI
	Arguments json.RawMessage
	Needs     []Need // the Answer applies to all of them
	Text      string // the question, formatted for the user
}

// A Need is something that a request would use, and that lacks an approval.
type Need struct {
	Kind Kind
	Name string
}

// An Answer is the decision on a Question.
type Answer int

// The answers.
const (
	Deny   = Answer(mcp.Deny)
	Once   = Answer(mcp.AllowOnce)
	Always = Answer(mcp.AllowAlways) // also stores the approval
)

func (c *Conn) promptForApproval(ctx context.Context, question mcp.ApprovalRequest) (mcp.Decision, error) {
	approve := c.client.options.Approve
	if approve == nil {
		return mcp.Deny, mcp.ErrPromptUnavailable
	}
	needs := convertAll(question.MissingApprovals, func(s policy.Subject) Need { return Need{Kind(s.Kind), s.Name} })
	answer, err := approve(ctx, Question{
		Server:    c.Name(),
		Target:    question.Target,
		Arguments: question.Arguments,
		Needs:     needs,
		Text:      question.FormatPrompt(c.Name()),
	})
	return mcp.Decision(answer), err
}

// An Approval is a stored approval of everything of one kind that a glob matches. In a
// path, * stays in one directory and ** does not.
type Approval struct {
	Kind    Kind
	Pattern string
}

func (a Approval) toPolicy() policy.Approval {
	return policy.Approval{Kind: policy.Kind(a.Kind), Pattern: a.Pattern}
}

// Approve stores an approval for this server, as the approve command does. It
// holds for the command and for bridges too. See [Approved] for a single request.
func (c *Conn) Approve(ctx context.Context, a Approval) error {
	isKnownKind := a.Kind == KindTool || a.Kind == KindResource || a.Kind == KindPath
	if !isKnownKind || a.Pattern == "" || a.toPolicy().ValidatePattern() != nil {
		return convertError(apperror.NewInvalidInput("cannot approve the %q %q", a.Kind, a.Pattern).
			WithAction("give KindTool, KindResource or KindPath, and a glob"))
	}
	return convertError(c.server.OpenApprovals().AddApprovals(ctx, a.toPolicy()))
}

// Revoke deletes an approval, and reports whether there was one.
func (c *Conn) Revoke(ctx context.Context, a Approval) (bool, error) {
	found, err := c.server.OpenApprovals().RevokeApproval(ctx, a.toPolicy())
	return found, convertError(err)
}

// Approvals lists this server's stored approvals.
func (c *Conn) Approvals(ctx context.Context) ([]Approval, error) {
	all, err := c.server.OpenApprovals().LoadApprovals(ctx)
	convert := func(a policy.Approval) Approval { return Approval{Kind: Kind(a.Kind), Pattern: a.Pattern} }
	return convertAll(all, convert), convertError(err)
}
