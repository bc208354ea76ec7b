package journal

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"mcp-connect/internal/apperror/recovery"
)

const (
	batchDelay   = 100 * time.Millisecond
	retryDelay   = time.Second
	maxBatchSize = 4096    // records per transaction; limits the lock hold time
	maxBacklog   = 100_000 // records in memory
)

// An Auditor commits audit records asynchronously, in batches. It has no goroutine and no timer
// while its queue is empty. It is safe for concurrent use.
type Auditor struct {
	journal    *Journal
	background context.Context // cancelled by Close
	cancel     context.CancelFunc

	flushMu sync.Mutex // acquired before mu, and never by QueueRecord

	mu               sync.Mutex
	backlog          []queuedRecord             // a final record stays here until it is committed
	pending          map[*PendingAudit]struct{} // requests in flight whose provisional record is uncommitted
	timer            *time.Timer                // non-nil while a flush is scheduled or running
	droppedCount     int
	lastCommitFailed bool // the last commit failed
}

// A queuedRecord is an audit record that waits for its commit.
type queuedRecord struct {
	Record
	request *PendingAudit // nil if the record was queued without BeginAudit
}

// NewAuditor returns a new Auditor, which must be closed before the process exits.
func (j *Journal) NewAuditor() *Auditor {
	background, stop := context.WithCancel(context.Background())
	return &Auditor{journal: j, background: background, cancel: stop, pending: map[*PendingAudit]struct{}{}}
}

// QueueRecord queues entry without waiting for the disk. It drops the entry, and
// counts it as lost, if the backlog is full or the Auditor closed.
func (a *Auditor) QueueRecord(server string, entry Audit) {
	record := queuedRecord{Record: newAuditRecord(server, entry)}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.enqueueRecord(record)
}

func newAuditRecord(server string, entry Audit) Record {
	entry.Arguments = slices.Clone(entry.Arguments)
	return Record{Time: time.Now(), PID: os.Getpid(), Kind: KindAudit, Server: server, Audit: &entry}
}

// enqueueRecord appends a final record to the backlog. The caller holds a.mu.
func (a *Auditor) enqueueRecord(record queuedRecord) {
	if len(a.backlog) >= maxBacklog || a.background.Err() != nil {
		a.droppedCount++
		return
	}
	a.backlog = append(a.backlog, record)
	a.scheduleFlush()
}

// scheduleFlush starts the timer, unless it is running. The caller holds a.mu.
func (a *Auditor) scheduleFlush() {
	if a.timer == nil {
		a.timer = time.AfterFunc(batchDelay, a.flushOnTimer)
	}
}

// CountLostRecords returns how many records were dropped, or are still unwritten after a
// failed commit.
func (a *Auditor) CountLostRecords() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.lastCommitFailed {
		return a.droppedCount + len(a.backlog)
	}
	return a.droppedCount
}

// Close commits what is queued. A request still in flight keeps its provisional record.
func (a *Auditor) Close() error {
	a.mu.Lock()
	a.cancel() // cancels a background lock wait, so that Close waits for at most one timeout
	if a.timer != nil {
		a.timer.Stop()
	}
	a.mu.Unlock()
	return a.Flush(context.Background())
}

func (a *Auditor) flushOnTimer() {
	defer recovery.RecoverPanic()
	// A more recent request will probably finish before it needs a provisional record.
	err := a.flushRecords(a.background, batchDelay)
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case len(a.backlog)+len(a.pending) == 0 || a.background.Err() != nil:
		a.timer = nil
	case err != nil:
		a.timer.Reset(retryDelay)
	default:
		a.timer.Reset(batchDelay - a.getOldestAge())
	}
}

// getOldestAge returns the age of the oldest uncommitted record. The caller holds a.mu.
func (a *Auditor) getOldestAge() (age time.Duration) {
	if len(a.backlog) > 0 {
		age = time.Since(a.backlog[0].Time)
	}
	for pending := range a.pending {
		age = max(age, time.Since(pending.record.Time))
	}
	return age
}

// Flush commits the records that were queued when it began, provisional ones included.
func (a *Auditor) Flush(ctx context.Context) error { return a.flushRecords(ctx, 0) }

// flushRecords commits the backlog, and the provisional records that are at least minAge old.
func (a *Auditor) flushRecords(ctx context.Context, minAge time.Duration) error {
	a.flushMu.Lock()
	defer a.flushMu.Unlock()
	a.mu.Lock()
	backlog, provisional := a.backlog, a.listPending(minAge)
	a.mu.Unlock()
	for batch := range slices.Chunk(slices.Concat(backlog, provisional), maxBatchSize) {
		if err := a.commitBatch(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// commitBatch writes batch in one transaction and dequeues it. The final records in batch are the
// head of the backlog.
func (a *Auditor) commitBatch(ctx context.Context, batch []queuedRecord) error {
	encoded := make([][]byte, len(batch))
	for i, record := range batch {
		// A record that cannot be encoded (it has a NaN) stays nil, and does not fail the batch.
		if data, err := record.MarshalJSON(); err == nil {
			encoded[i] = data
		}
	}
	sequenceNumbers := make([]uint64, len(batch))
	err := a.journal.runWrite(ctx, func(s *store) error {
		for i, data := range encoded {
			if data == nil {
				continue
			}
			if err := s.deleteProvisional(batch[i].request); err != nil {
				return err
			}
			if err := s.appendRecord(data, nil); err != nil {
				return err
			}
			sequenceNumbers[i] = s.lastSeq
		}
		return nil
	})

	a.mu.Lock()
	defer a.mu.Unlock()
	a.lastCommitFailed = err != nil
	if err != nil {
		return err
	}
	for i, record := range batch {
		a.dequeueRecord(record, sequenceNumbers[i], encoded[i])
	}
	return nil
}

// dequeueRecord removes record, which was committed as data at seq, or was skipped if data is nil.
// The caller holds a.mu.
func (a *Auditor) dequeueRecord(record queuedRecord, seq uint64, data []byte) {
	if record.Provisional {
		delete(a.pending, record.request)
		record.request.storedKey = encodeSeq(seq)
		record.request.storedValue = appendChecksum(record.request.storedKey, data)
		return
	}
	if data == nil {
		a.droppedCount++
	}
	a.backlog = a.backlog[1:]
	if len(a.backlog) == 0 {
		a.backlog = nil // releases the array
	}
}
