package state

import (
	"mcp-connect/journal"
)

// IsInterrupted reports whether the process of run exited before the run ended or parked.
func (h *Host) IsInterrupted(run journal.Run) bool {
	return !run.Status.IsTerminal() && run.Status != journal.Parked && !h.Journal.IsLocked(run.Lock)
}
