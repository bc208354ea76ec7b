package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/platform/filelock"
)

// A testingT is a *testing.T, a *testing.B or a *rapid.T.
type testingT interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
}

func assertNoError(t testingT, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func assertEqual[T any](t testingT, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Fatalf("actual %+v, expected %+v", actual, expected)
	}
}

func assertErrorIs(t testingT, err, expected error) {
	t.Helper()
	if !errors.Is(err, expected) {
		t.Fatalf("actual error %v, expected %v", err, expected)
	}
}

func waitUntil(t testingT, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", description)
		}
	}
}

// newTestJournal returns a journal that fails the test if it is quarantined.
func newTestJournal(t testing.TB, opts Options) *Journal {
	opts.OnCorruption = func(path string) { t.Errorf("a valid journal was quarantined as %s", path) }
	return New(filepath.Join(t.TempDir(), "state"), opts)
}

func commitTestRun(t testingT, j *Journal, run Run) Run {
	t.Helper()
	assertNoError(t, j.Commit(t.Context(), &run, "before", "go", ""))
	return run
}

func writeAuditRecords(t testingT, j *Journal, n int) {
	t.Helper()
	auditor := j.NewAuditor()
	for i := range n {
		auditor.QueueRecord("docs", Audit{
			Action: "tool_call", Interface: "bridge", Name: strconv.Itoa(i), Outcome: "ok",
			Arguments: []string{"query"},
		})
	}
	assertNoError(t, auditor.Close())
}

func collectRecords(t testingT, j *Journal, f Filter) (all []Record) {
	t.Helper()
	for r, err := range j.Records(t.Context(), f) {
		assertNoError(t, err)
		all = append(all, r)
	}
	return all
}

func listSeqs(records []Record) (all []uint64) {
	for _, r := range records {
		all = append(all, r.Seq)
	}
	return all
}

// holdJournalLock acquires the journal lock, to simulate a suspended process.
func holdJournalLock(t *testing.T, j *Journal) (release func()) {
	release, err := filelock.Lock(t.Context(), filepath.Join(j.lockDirectory, "journal"))
	assertNoError(t, err)
	t.Cleanup(release)
	return release
}

func TestReadingCreatesNothing(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	_, err := j.GetRun(t.Context(), "x")
	assertErrorIs(t, err, ErrRunNotFound)
	unfinished, err := j.ListUnfinishedRuns(t.Context())
	assertNoError(t, err)
	runs, err := j.ListRuns(t.Context(), 5)
	assertNoError(t, err)
	assertEqual(t, len(unfinished)+len(runs)+len(collectRecords(t, j, Filter{})), 0)
	assertEqual(t, j.IsLocked("x"), false)
	j.WatchTopic(t.Context(), "x")
	assertNoError(t, j.NewAuditor().Close())
	_, err = os.Stat(filepath.Dir(j.path))
	assertErrorIs(t, err, os.ErrNotExist)
}

func TestFilesHaveOwnerOnlyPermissions(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("no permission bits")
	}
	j := newTestJournal(t, Options{})
	assertNoError(t, j.SignalTopic(t.Context(), "login"))
	unlock, err := j.TryLock("subject", "test")
	assertNoError(t, err)
	defer unlock()
	assertNoError(t, filepath.Walk(filepath.Dir(j.path), func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestRunsAreFoundByIDAndAlias(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	find := func(name string) Run {
		run, err := j.GetRun(t.Context(), name)
		assertNoError(t, err)
		return run
	}
	first := commitTestRun(t, j, Run{
		Flow: "login", Version: 2, Server: "docs", Subject: "s", Lock: "l", Alias: "session",
		State: "pending", Status: Parked,
		Data: json.RawMessage(`{"n":9007199254740993}`), EnteredStates: []string{"a"}, ResumeCount: 1,
		Code: "X", Deadline: time.Unix(2e9, 0).UTC(),
	})
	assertEqual(t, find(first.ID), first)
	second := commitTestRun(t, j, Run{Alias: "session", Status: Done})
	started := first.StartedAt
	first = commitTestRun(t, j, first)
	assertEqual(t, first.StartedAt, started)
	assertEqual(t, find("session"), second)

	unfinished, err := j.ListUnfinishedRuns(t.Context())
	assertNoError(t, err)
	assertEqual(t, unfinished, []Run{first})
	for limit, expected := range [][]Run{nil, {second}, {second, first}, {second, first}} {
		runs, err := j.ListRuns(t.Context(), limit)
		assertNoError(t, err)
		assertEqual(t, runs, expected)
	}

	second.Alias = first.ID // replaces the previous alias; an ID takes precedence over an alias
	commitTestRun(t, j, second)
	assertEqual(t, find("session"), first)
	assertEqual(t, find(first.ID), first)
	_, err = j.GetRun(t.Context(), "")
	assertErrorIs(t, err, ErrRunNotFound)
}

func TestFailedCommitChangesNothing(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	commitTestRun(t, j, Run{})
	run := Run{Data: json.RawMessage(`{`)}
	assertErrorIs(t, j.Commit(t.Context(), &run, "", "go", ""), apperror.StateUnavailable)
	assertEqual(t, run, Run{Data: json.RawMessage(`{`)})
	assertEqual(t, len(collectRecords(t, j, Filter{})), 1)
}

func TestRecordJSONIsFlat(t *testing.T) {
	t.Parallel()
	timestamp := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	for expected, record := range map[string]Record{
		`{"seq":1,"time":"2026-01-02T03:04:05Z","pid":7,"kind":"transition",` +
			`"run":"r","flow":"f","from":"a","event":"e","to":"b","code":"BUSY"}`: {
			Seq: 1, Time: timestamp, PID: 7, Kind: KindTransition,
			Transition: &Transition{Run: "r", Flow: "f", From: "a", Event: "e", To: "b", Code: "BUSY"},
		},
		`{"seq":2,"time":"2026-01-02T03:04:05Z","pid":7,"kind":"audit","server":"s",` +
			`"action":"prompt","duration_ms":1.5,"arguments":["q"],"code":"BUSY"}`: {
			Seq: 2, Time: timestamp, PID: 7, Kind: KindAudit, Server: "s",
			Audit: &Audit{Action: "prompt", DurationMS: 1.5, Arguments: []string{"q"}, Code: "BUSY"},
		},
	} {
		data, err := json.Marshal(record)
		assertNoError(t, err)
		assertEqual(t, string(data), expected)
		var decoded Record
		assertNoError(t, json.Unmarshal(data, &decoded))
		assertEqual(t, decoded, record)
	}
}

func TestFilterSelectsRecords(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	login := commitTestRun(t, j, Run{Flow: "login", Server: "docs"})
	writeAuditRecords(t, j, 1)
	time.Sleep(20 * time.Millisecond) // for coarse clocks
	install := commitTestRun(t, j, Run{Flow: "install", Server: "mail"})
	commitTestRun(t, j, login)
	for filter, expected := range map[Filter][]uint64{
		{}:                              {1, 2, 3, 4},
		{Kind: KindAudit}:               {2},
		{Flow: "install"}:               {3},
		{Run: login.ID}:                 {1, 4},
		{Server: "docs"}:                {1, 2, 4},
		{Since: install.UpdatedAt}:      {3, 4},
		{Flow: "login", Server: "mail"}: nil,
	} {
		assertEqual(t, listSeqs(collectRecords(t, j, filter)), expected)
	}
}

func TestFollowContinuesAfterFileReplacement(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	commitTestRun(t, j, Run{State: "a"})
	var seen []string
	for r, err := range j.Records(ctx, Filter{Follow: true}) {
		assertNoError(t, err)
		seen = append(seen, r.Transition.To)
		switch r.Transition.To {
		case "a":
			commitTestRun(t, j, Run{State: "b"})
		case "b":
			assertNoError(t, os.Remove(j.path))
			commitTestRun(t, j, Run{State: "c"})
		default:
			cancel()
		}
	}
	assertEqual(t, seen, []string{"a", "b", "c"})
}

func TestCancelledReadYieldsError(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	writeAuditRecords(t, j, recordsPerPage+1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range j.Records(ctx, Filter{}) {
		cancel()
	}
	assertErrorIs(t, last, context.Canceled)
}

func TestPruningByCountMatchesAModel(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		maxRecords := rapid.IntRange(1, 4).Draw(t, "keep")
		assertNoError(t, os.RemoveAll(filepath.Join(dir, "journal.db")))
		j := New(dir, Options{MaxRecords: maxRecords})
		runs := make([]Run, 4)
		var owners []int // the run index of each record
		for range rapid.IntRange(1, 12).Draw(t, "commits") {
			i := rapid.IntRange(0, len(runs)-1).Draw(t, "run")
			if !runs[i].Status.IsTerminal() {
				runs[i].Status = rapid.SampledFrom([]Status{Active, Parked, Undoing, Done, Failed}).Draw(t, "status")
				runs[i] = commitTestRun(t, j, runs[i])
				owners = append(owners, i)
			}
		}
		var expected []uint64
		kept := map[int]bool{}
		for n, i := range owners {
			if n >= len(owners)-maxRecords || !runs[i].Status.IsTerminal() {
				expected, kept[i] = append(expected, uint64(n+1)), true
			}
		}
		assertEqual(t, listSeqs(collectRecords(t, j, Filter{})), expected)
		for i, run := range runs {
			_, err := j.GetRun(t.Context(), run.ID)
			assertEqual(t, err == nil, kept[i])
		}
	})
}

func TestPruningByAgeIsIncrementalAndKeepsUnfinishedRuns(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	assertNoError(t, j.SignalTopic(t.Context(), "login"))
	parked := commitTestRun(t, j, Run{Status: Parked})
	commitTestRun(t, j, Run{Status: Done, Alias: "old"})
	writeAuditRecords(t, j, 3*pruneBatchSize)
	time.Sleep(20 * time.Millisecond)

	j.opts.MaxAge = time.Millisecond
	assertNoError(t, j.SignalTopic(t.Context(), "other"))
	assertEqual(t, len(collectRecords(t, j, Filter{})), 2*pruneBatchSize+3)
	for range 3 {
		assertNoError(t, j.SignalTopic(t.Context(), "other"))
	}
	assertEqual(t, listSeqs(collectRecords(t, j, Filter{})), []uint64{1})
	runs, err := j.ListRuns(t.Context(), 10)
	assertNoError(t, err)
	assertEqual(t, runs, []Run{parked})
	_, err = j.GetRun(t.Context(), "old")
	assertErrorIs(t, err, ErrRunNotFound)
	assertEqual(t, (&topicWatcher{journal: j, topic: "login"}).refreshGeneration(t.Context()), true)
}

func TestPruningEnforcesLimitForLargeBatches(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{MaxRecords: 1000})
	writeAuditRecords(t, j, 2*maxBatchSize)
	assertEqual(t, len(collectRecords(t, j, Filter{})), 1000)
}

func TestAuditorFlushesOnTimerThenStopsTimer(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	auditor := j.NewAuditor()
	for n := range 2 {
		auditor.QueueRecord("docs", Audit{DurationMS: math.NaN()})
		auditor.QueueRecord("docs", Audit{Action: "connect"})
		waitUntil(t, "the timer is stopped", func() bool {
			auditor.mu.Lock()
			defer auditor.mu.Unlock()
			return auditor.timer == nil
		})
		assertEqual(t, len(collectRecords(t, j, Filter{})), n+1)
	}
	assertNoError(t, auditor.Close())
	auditor.QueueRecord("docs", Audit{})
	assertEqual(t, auditor.CountLostRecords(), 3)
}

func TestAuditorRetries(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{LockTimeout: 20 * time.Millisecond})
	release := holdJournalLock(t, j)
	auditor := j.NewAuditor()
	auditor.QueueRecord("docs", Audit{Action: "connect"})
	waitUntil(t, "the commit fails", func() bool { return auditor.CountLostRecords() == 1 })
	release()
	waitUntil(t, "the commit is repeated", func() bool { return auditor.CountLostRecords() == 0 })
	assertEqual(t, len(collectRecords(t, j, Filter{})), 1)
}

func TestAuditorBacklogIsBounded(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{LockTimeout: 20 * time.Millisecond})
	holdJournalLock(t, j)
	auditor := j.NewAuditor()
	for range maxBacklog + 5 {
		auditor.QueueRecord("docs", Audit{})
	}
	assertErrorIs(t, auditor.Close(), apperror.Busy)
	assertEqual(t, len(auditor.backlog), maxBacklog)
	assertEqual(t, auditor.CountLostRecords(), maxBacklog+5)
}

func BenchmarkJournal(b *testing.B) {
	for _, size := range []int{1000, 1_000_000} {
		j := newTestJournal(b, Options{MaxRecords: size})
		run := commitTestRun(b, j, Run{Status: Parked})
		for batch := range slices.Chunk(make([]struct{}, size), maxBacklog) {
			writeAuditRecords(b, j, len(batch))
		}
		for _, op := range []struct {
			name string
			do   func(*testing.B)
		}{
			{"commit", func(b *testing.B) { commitTestRun(b, j, Run{Status: Done}) }},
			{"run", func(b *testing.B) { _, err := j.GetRun(b.Context(), run.ID); assertNoError(b, err) }},
			{"unfinished", func(b *testing.B) { _, err := j.ListUnfinishedRuns(b.Context()); assertNoError(b, err) }},
			{"audit3000", func(b *testing.B) { writeAuditRecords(b, j, 3000) }},
			{"scan", func(b *testing.B) { collectRecords(b, j, Filter{Run: run.ID}) }},
		} {
			b.Run(fmt.Sprintf("%s/records=%d", op.name, size), func(b *testing.B) {
				for b.Loop() {
					op.do(b)
				}
			})
		}
	}
}

func TestNewestFirstReversesOrder(t *testing.T) {
	j := newTestJournal(t, Options{})
	assertEqual(t, len(collectRecords(t, j, Filter{NewestFirst: true})), 0)
	writeAuditRecords(t, j, recordsPerPage+5)
	commitTestRun(t, j, Run{Flow: "f", Status: Done})
	writeAuditRecords(t, j, recordsPerPage)
	for _, kind := range []string{"", KindAudit, KindTransition} {
		expected := listSeqs(collectRecords(t, j, Filter{Kind: kind}))
		slices.Reverse(expected)
		assertEqual(t, listSeqs(collectRecords(t, j, Filter{Kind: kind, NewestFirst: true})), expected)
	}
}
