package journal

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"
)

// ErrRunNotFound is returned for an ID or alias that no run has.
var ErrRunNotFound = errors.New("no such run")

// A Status is the lifecycle phase of a run, independent of its flow.
type Status string

// The statuses. Done, Failed and Abandoned are terminal.
const (
	Active    Status = "active"
	Parked    Status = "parked"
	Undoing   Status = "undoing"
	Done      Status = "done"
	Failed    Status = "failed"
	Abandoned Status = "abandoned"
)

// IsTerminal reports whether a run with this status has ended.
func (s Status) IsTerminal() bool { return s == Done || s == Failed || s == Abandoned }

// A Run is one execution of a flow, as of its last transition.
type Run struct {
	ID            string          `json:"id"`
	Flow          string          `json:"flow"`
	Version       int             `json:"version"` // the flow's version
	Server        string          `json:"server,omitempty"`
	Subject       string          `json:"subject,omitempty"` // the resource that the run modifies
	Lock          string          `json:"lock,omitempty"`    // the name of the lock held during execution
	Alias         string          `json:"alias,omitempty"`   // a secondary lookup key
	State         string          `json:"state"`
	Status        Status          `json:"status"`
	Data          json.RawMessage `json:"data,omitempty"`
	EnteredStates []string        `json:"entered,omitempty"` // the states to undo
	ResumeCount   int             `json:"resumes,omitempty"`
	Code          string          `json:"code,omitempty"` // the error code of a failed run
	Deadline      time.Time       `json:"due,omitzero"`   // the deadline of a parked run
	StartedAt     time.Time       `json:"started,omitzero"`
	UpdatedAt     time.Time       `json:"updated,omitzero"`
}

// unknownVersion is a Run.Version that no flow has.
const unknownVersion = -1

type storedRun struct {
	Run
	LastSeq uint64 `json:"last"` // the run is pruned with this transition
}

// Commit stores run and appends its transition from the state from to run.State, in one
// transaction. It sets run.UpdatedAt, and the ID and StartedAt of a new run. If it fails, run is
// unchanged.
func (j *Journal) Commit(ctx context.Context, run *Run, from, event, code string) error {
	var next Run
	err := j.runWrite(ctx, func(s *store) error {
		next = *run
		next.UpdatedAt = time.Now().UTC()
		if next.StartedAt.IsZero() {
			next.StartedAt = next.UpdatedAt
		}
		if next.ID == "" {
			next.ID = strings.ToLower(rand.Text()[:12])
		}
		return s.commitRun(next, Transition{
			Run: next.ID, Flow: next.Flow, From: from, Event: event, To: next.State, Code: code,
		})
	})
	if err == nil {
		run.ID, run.StartedAt, run.UpdatedAt = next.ID, next.StartedAt, next.UpdatedAt
	}
	return err
}

// GetRun returns the run with this ID or else the newest run with this alias, finished or not. If
// there is none, it returns ErrRunNotFound.
func (j *Journal) GetRun(ctx context.Context, idOrAlias string) (Run, error) {
	found, err := j.runRead(ctx, func(s *store) (storedRun, error) {
		for _, index := range []*bolt.Bucket{s.ids, s.aliases} {
			switch key, err := findNewestRunKey(index, idOrAlias); {
			case err != nil:
				return storedRun{}, err
			case key != nil:
				return s.getRun(key)
			}
		}
		return storedRun{}, nil
	})
	if err == nil && found.ID == "" {
		err = ErrRunNotFound
	}
	return found.Run, err
}

// ListUnfinishedRuns returns the runs that have not ended, oldest first.
func (j *Journal) ListUnfinishedRuns(ctx context.Context) ([]Run, error) {
	return j.runRead(ctx, func(s *store) (runs []Run, err error) {
		err = s.unfinished.ForEach(func(key, value []byte) error {
			if !hasValidChecksum(key, value) {
				return errCorrupt
			}
			stored, err := s.getRun(key)
			runs = append(runs, stored.Run)
			return err
		})
		return runs, err
	})
}

// ListRuns returns the limit runs that started last, newest first.
func (j *Journal) ListRuns(ctx context.Context, limit int) ([]Run, error) {
	return j.runRead(ctx, func(s *store) (runs []Run, err error) {
		cursor := s.runs.Cursor()
		for key, value := cursor.Last(); key != nil && len(runs) < limit; key, value = cursor.Prev() {
			run, err := decodeRun(key, value)
			if err != nil {
				return nil, err
			}
			runs = append(runs, run.Run)
		}
		return runs, nil
	})
}

// getRun returns the run that an index or a transition points to.
func (s *store) getRun(key []byte) (storedRun, error) {
	return decodeRun(key, s.runs.Get(key))
}

// decodeRun decodes a stored run. For an unknown schema it returns the decodable fields and
// unknownVersion, so that the run can be listed and abandoned, but not resumed.
func decodeRun(key, value []byte) (storedRun, error) {
	run, err := decodeJSON[storedRun](key, value)
	if errors.Is(err, errUnknownSchema) {
		run.Version = unknownVersion
		return run, nil
	}
	return run, err
}

func (s *store) commitRun(run Run, transition Transition) error {
	record, err := Record{
		Time: run.UpdatedAt, PID: os.Getpid(), Kind: KindTransition, Server: run.Server, Transition: &transition,
	}.MarshalJSON()
	if err != nil {
		return err
	}
	key, err := findNewestRunKey(s.ids, run.ID)
	if err != nil {
		return err
	}
	if key == nil {
		key = encodeSeq(s.lastSeq + 1)
	} else if err := s.removeRun(key); err != nil {
		return err
	}
	if err := s.appendRecord(record, key); err != nil {
		return err
	}
	for index, entry := range s.buildIndexEntries(key, run) {
		if err := index.Put(entry, appendChecksum(entry, nil)); err != nil {
			return err
		}
	}
	if run.Status.IsTerminal() {
		if err := s.rewindPruneCursor(decodeSeq(key)); err != nil {
			return err
		}
	}
	return putJSON(s.runs, key, storedRun{Run: run, LastSeq: s.lastSeq})
}

func (s *store) removeRun(key []byte) error {
	stored, err := s.getRun(key)
	if err != nil {
		return err
	}
	for index, entry := range s.buildIndexEntries(key, stored.Run) {
		if err := index.Delete(entry); err != nil {
			return err
		}
	}
	return s.runs.Delete(key)
}

func (s *store) buildIndexEntries(key []byte, run Run) map[*bolt.Bucket][]byte {
	entries := map[*bolt.Bucket][]byte{s.ids: slices.Concat(hashName(run.ID), key)}
	if run.Alias != "" {
		entries[s.aliases] = slices.Concat(hashName(run.Alias), key)
	}
	if !run.Status.IsTerminal() {
		entries[s.unfinished] = key
	}
	return entries
}

// findNewestRunKey returns the key of the last run that index lists under name, or nil.
func findNewestRunKey(index *bolt.Bucket, name string) ([]byte, error) {
	prefix := hashName(name)
	cursor := index.Cursor()
	entry, value := cursor.Seek(slices.Concat(prefix, encodeSeq(math.MaxUint64)))
	if entry == nil {
		entry, value = cursor.Last()
	} else if hasValidChecksum(entry, value) {
		entry, value = cursor.Prev()
	}
	if entry != nil && !hasValidChecksum(entry, value) {
		return nil, errCorrupt
	}
	if key, ok := bytes.CutPrefix(entry, prefix); ok {
		return bytes.Clone(key), nil
	}
	return nil, nil
}
