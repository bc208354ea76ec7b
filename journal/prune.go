package journal

import (
	"bytes"
	"time"
)

// pruneBatchSize is how many more records a commit may examine than it appended. Pruning therefore
// exceeds any write rate, and its cost per commit is bounded.
const pruneBatchSize = 256

// pruneRecords deletes one batch of the records that are older than cutoff or not among the newest
// maxRecords. It skips the transitions of unfinished runs, and stores its cursor so that the next
// commit does not examine them again.
func (s *store) pruneRecords(cutoff time.Time, maxRecords uint64) error {
	start, err := getJSON[uint64](s.meta, []byte(pruneCursorKey))
	if err != nil {
		return err
	}
	// Deleting during iteration makes the cursor skip entries, so collect the keys first.
	var examined [][]byte
	expiredCount := 0
	limit := s.appendedCount + pruneBatchSize
	cursor := s.records.Cursor()
	for key, value := cursor.Seek(encodeSeq(start)); key != nil && len(examined) < limit; key, value = cursor.Next() {
		if !hasValidChecksum(key, value) {
			return errCorrupt
		}
		examined = append(examined, bytes.Clone(key))
		if s.lastSeq-decodeSeq(key) < maxRecords {
			record, err := decodeRecord(key, value)
			if err != nil { // unknown schema: the record is deleted with the next expired record
				continue
			}
			if !record.Time.Before(cutoff) {
				break
			}
		}
		expiredCount = len(examined)
	}
	expired := examined[:expiredCount]
	if len(expired) == 0 {
		return nil
	}
	for _, key := range expired {
		if err := s.deleteExpiredRecord(key); err != nil {
			return err
		}
	}
	return putJSON(s.meta, []byte(pruneCursorKey), decodeSeq(expired[len(expired)-1])+1)
}

// deleteExpiredRecord removes a record unless its run is unfinished, and a run along with
// its last transition.
func (s *store) deleteExpiredRecord(key []byte) error {
	if runKey := key[seqSize:]; len(runKey) > 0 {
		run, err := s.getRun(runKey)
		if err != nil || !run.Status.IsTerminal() {
			return err
		}
		if run.LastSeq == decodeSeq(key) {
			if err := s.removeRun(runKey); err != nil {
				return err
			}
		}
	}
	return s.records.Delete(key)
}

// rewindPruneCursor moves the prune cursor back to seq, the first transition of a run that has
// just ended, so that the skipped transitions are examined again.
func (s *store) rewindPruneCursor(seq uint64) error {
	pruneCursor, err := getJSON[uint64](s.meta, []byte(pruneCursorKey))
	if err != nil || pruneCursor <= seq {
		return err
	}
	return putJSON(s.meta, []byte(pruneCursorKey), seq)
}
