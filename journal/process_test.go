package journal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"mcp-connect/internal/apperror"
)

const (
	roleVariable = "JOURNAL_TEST_ROLE"
	writeCount   = 20
)

func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	j := New(os.Args[1], Options{LockTimeout: time.Minute, OnCorruption: func(string) { fmt.Println("corrupt") }})
	if err := runChildRole(context.Background(), j, role); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runChildRole is what a child process does.
func runChildRole(ctx context.Context, j *Journal, role string) error {
	switch role {
	case "write":
		auditor, run := j.NewAuditor(), Run{Status: Active}
		for i := range writeCount {
			auditor.QueueRecord("docs", Audit{Action: "tool_call"})
			if err := j.Commit(ctx, &run, "", strconv.Itoa(i), ""); err != nil {
				return err
			}
		}
		return auditor.Close()
	case "write until killed":
		for {
			run := Run{Status: Active}
			if err := j.Commit(ctx, &run, "", "go", ""); err != nil {
				return err
			}
			fmt.Println(run.ID)
		}
	case "hold":
		unlock, err := j.Lock(ctx, "account", "a login")
		if err != nil {
			return err
		}
		defer unlock()
		fmt.Println("held")
		_, err = io.Copy(io.Discard, os.Stdin)
		return err
	case "signal":
		return j.SignalTopic(ctx, "login")
	}
	return errors.New("unknown role")
}

func startChild(t *testing.T, j *Journal, role string) (*exec.Cmd, *bufio.Scanner) {
	self, err := os.Executable()
	assertNoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, filepath.Dir(j.path))
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0")
	cmd.Stderr = os.Stderr
	_, err = cmd.StdinPipe()
	assertNoError(t, err)
	out, err := cmd.StdoutPipe()
	assertNoError(t, err)
	assertNoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return cmd, bufio.NewScanner(out)
}

func TestConcurrentWritersKeepAllRecordsAndReportCorruptionOnce(t *testing.T) {
	t.Parallel()
	const writers = 16
	j := newTestJournal(t, Options{})
	assertNoError(t, os.MkdirAll(filepath.Dir(j.path), 0o700))
	assertNoError(t, os.WriteFile(j.path, []byte("garbage"), 0o600))
	children := map[*exec.Cmd]*bufio.Scanner{}
	for range writers {
		cmd, out := startChild(t, j, "write")
		children[cmd] = out
	}
	var reports []string
	for cmd, out := range children {
		for out.Scan() {
			reports = append(reports, out.Text())
		}
		assertNoError(t, cmd.Wait())
	}
	assertEqual(t, reports, []string{"corrupt"})

	all := collectRecords(t, j, Filter{})
	assertEqual(t, len(all), 2*writers*writeCount)
	steps := map[int]int{}
	for i, r := range all {
		assertEqual(t, r.Seq, uint64(i+1))
		if r.Transition != nil {
			assertEqual(t, r.Transition.Event, strconv.Itoa(steps[r.PID]))
			steps[r.PID]++
		}
	}
	unfinished, err := j.ListUnfinishedRuns(t.Context())
	assertNoError(t, err)
	assertEqual(t, len(unfinished), writers)
}

func TestCommittedRunsPersistAfterKill(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	for round := range 10 {
		cmd, out := startChild(t, j, "write until killed")
		var ids []string
		for out.Scan() {
			ids = append(ids, out.Text())
			if len(ids) == 1 {
				time.Sleep(time.Duration(round) * 300 * time.Microsecond)
				assertNoError(t, cmd.Process.Kill())
			}
		}
		assertEqual(t, len(ids) > 0, true)
		for _, id := range ids {
			_, err := j.GetRun(t.Context(), id)
			assertNoError(t, err)
		}
	}
}

func TestSlowReaderDoesNotBlockWriters(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	writeAuditRecords(t, j, 2*recordsPerPage+1)
	var n uint64
	for r, err := range j.Records(t.Context(), Filter{}) {
		assertNoError(t, err)
		n++
		if n%recordsPerPage == 1 {
			cmd, _ := startChild(t, j, "write")
			assertNoError(t, cmd.Wait())
		}
		assertEqual(t, r.Seq, n)
	}
	assertEqual(t, n, 2*recordsPerPage+1) // excludes the records written during the iteration
}

func TestLockReportsHolderAndIsReleasedOnExit(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	cmd, out := startChild(t, j, "hold")
	assertEqual(t, out.Scan(), true)
	assertEqual(t, j.IsLocked("account"), true)
	assertEqual(t, j.IsLocked("another"), false)

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, lockErr := j.Lock(ctx, "account", "test")
	_, tryLockErr := j.TryLock("account", "test")
	for _, err := range []error{lockErr, tryLockErr} {
		assertErrorIs(t, err, apperror.Busy)
		if expected := fmt.Sprintf("a login (pid %d)", cmd.Process.Pid); !strings.Contains(err.Error(), expected) {
			t.Errorf("%q does not name %s", err, expected)
		}
	}
	ctx, cancel = context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	_, err := j.Lock(ctx, "account", "test")
	assertEqual(t, err, context.Canceled)

	assertNoError(t, cmd.Process.Kill())
	unlock, err := j.Lock(t.Context(), "account", "test")
	assertNoError(t, err)
	assertEqual(t, j.IsLocked("account"), true)
	unlock()
	assertEqual(t, j.IsLocked("account"), false)
}

func TestIsLockedDoesNotFailTryLock(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	var prober sync.WaitGroup
	defer prober.Wait()
	defer cancel()
	prober.Go(func() {
		for ctx.Err() == nil {
			j.IsLocked("account")
			time.Sleep(10 * time.Microsecond)
		}
	})
	for range 500 {
		unlock, err := j.TryLock("account", "test")
		assertNoError(t, err)
		unlock()
	}
}

// Not parallel: it counts the process's goroutines.
func TestLockTimeoutsLeaveOneBlockedGoroutine(t *testing.T) {
	j := newTestJournal(t, Options{LockTimeout: time.Millisecond})
	release := holdJournalLock(t, j)
	before := runtime.NumGoroutine()
	for range 50 {
		assertErrorIs(t, j.Commit(t.Context(), &Run{}, "", "go", ""), apperror.Busy)
	}
	waitUntil(t, "the waiting goroutines exit", func() bool { return runtime.NumGoroutine() <= before+2 })
	release()
	j.opts.LockTimeout = time.Minute
	commitTestRun(t, j, Run{})
}

func assertNotified(t *testing.T, notifications <-chan struct{}, timeout time.Duration) {
	t.Helper()
	select {
	case <-notifications:
	case <-time.After(timeout):
		t.Fatalf("no notification within %v", timeout)
	}
}

// notificationTimeout is below rereadInterval, so that only the signal file can cause the
// notification.
const notificationTimeout = rereadInterval - 500*time.Millisecond

func TestSignalNotifiesOtherProcesses(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	other := j.WatchTopic(ctx, "other")
	for range 2 {
		notifications := j.WatchTopic(ctx, "login")
		cmd, _ := startChild(t, j, "signal")
		assertNoError(t, cmd.Wait())
		assertNotified(t, notifications, notificationTimeout)
	}
	cancel()
	_, open := <-other
	assertEqual(t, open, false)
}

func TestSignalIsDeliveredWhileJournalIsLocked(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{LockTimeout: time.Minute})
	commitTestRun(t, j, Run{})
	release := holdJournalLock(t, j)
	notifications := j.WatchTopic(t.Context(), "login")
	done := make(chan error, 1)
	go func() { done <- j.SignalTopic(t.Context(), "login") }()
	assertNotified(t, notifications, notificationTimeout)
	release()
	assertNoError(t, <-done)
}

func TestSignalIsDeliveredWhileJournalIsUnwritable(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	assertNoError(t, os.MkdirAll(j.path, 0o700))
	notifications := j.WatchTopic(t.Context(), "login")
	assertErrorIs(t, j.SignalTopic(t.Context(), "login"), apperror.StateUnavailable)
	assertNotified(t, notifications, notificationTimeout)
}

func TestSignalWithoutSignalFileIsDelivered(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	notifications := j.WatchTopic(t.Context(), "login")
	assertNoError(t, j.runWrite(t.Context(), func(s *store) error {
		return putJSON(s.keyValues, hashName("login"), "new")
	}))
	assertNotified(t, notifications, 5*rereadInterval)
}
