// Package steps implements the effects of every flow, each next to its undo. Steps
// depend on neither the machine nor the journal.
//
// A job is a struct whose methods are its steps. Its Data is committed with each
// transition, and never contains a secret; the process that starts or resumes the run
// sets the other fields.
//
// A step may be killed at any point and then repeated, so it must be idempotent.
//
// # Compatibility
//
// These names are stable: [Event], [Done], and each job's Record method. Every other
// exported name exists for mcp-connect itself and may change in any release.
package steps

// An Event is the outcome of a step. A step that fails returns no event, unless the
// failure has an edge of its own.
type Event string

// The events that several jobs have.
const (
	// Done means that the step succeeded.
	Done Event = "done"
	// RetryLater means that the step is to be retried at its state's resume time.
	RetryLater Event = "later"
)
