package journal

import (
	"bytes"
	"slices"
	"time"
)

// A PendingAudit is the audit record of a request that is in flight.
//
// If the request lasts longer than batchDelay, a provisional record is committed.
// The transaction that appends the final record deletes the provisional one, so
// every reader, of any release, finds one record for one request.
type PendingAudit struct {
	auditor *Auditor
	record  Record

	// The committed provisional record, or nil. Guarded by auditor.flushMu.
	storedKey, storedValue []byte
}

// BeginAudit queues entry as the provisional record of a request that is about to be
// sent. It is what remains if the process ends before FinishAudit. It does not
// wait for the disk.
func (a *Auditor) BeginAudit(server string, entry Audit) *PendingAudit {
	pending := &PendingAudit{auditor: a, record: newAuditRecord(server, entry)}
	pending.record.Provisional = true
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.background.Err() == nil {
		a.pending[pending] = struct{}{}
		a.scheduleFlush()
	}
	return pending
}

// FinishAudit replaces the provisional record with entry. Call it once.
func (p *PendingAudit) FinishAudit(entry Audit) {
	a := p.auditor
	final := queuedRecord{Record: newAuditRecord(p.record.Server, entry), request: p}
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.pending, p)
	a.enqueueRecord(final)
}

// listPending returns the uncommitted provisional records that are at least
// minAge old, oldest first. The caller holds a.mu.
func (a *Auditor) listPending(minAge time.Duration) []queuedRecord {
	var records []queuedRecord
	for pending := range a.pending {
		if time.Since(pending.record.Time) >= minAge {
			records = append(records, queuedRecord{Record: pending.record, request: pending})
		}
	}
	slices.SortFunc(records, func(x, y queuedRecord) int { return x.Time.Compare(y.Time) })
	return records
}

// deleteProvisional deletes the committed provisional record of p, if there is one.
// It compares the value because a recreated journal reuses sequence numbers.
func (s *store) deleteProvisional(p *PendingAudit) error {
	if p == nil || p.storedKey == nil || !bytes.Equal(s.records.Get(p.storedKey), p.storedValue) {
		return nil
	}
	return s.records.Delete(p.storedKey)
}
