package filelock

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestTimedOutWaiterHoldsNoLock(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "new", "lock")
	unlock, err := TryLock(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := TryLock(path); !errors.Is(err, ErrLocked) {
		t.Fatalf("the second TryLock returned %v", err)
	}
	shortCtx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := Lock(shortCtx, path); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("Lock returned %v", err)
	}

	unlock()
	time.Sleep(20 * time.Millisecond) // lets the abandoned wait acquire the lock first
	longCtx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	if unlock, err = Lock(longCtx, path); err != nil {
		t.Fatal(err)
	}
	unlock()
}

func TestTryOpenLockedHoldsLockUntilClose(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "new", "lock")
	file, err := TryOpenLocked(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := TryLock(path); !errors.Is(err, ErrLocked) {
		t.Errorf("TryLock returned %v, expected ErrLocked", err)
	}
	if _, err := TryOpenLocked(path); !errors.Is(err, ErrLocked) {
		t.Errorf("the second TryOpenLocked returned %v, expected ErrLocked", err)
	}
	_ = file.Close()
	if IsLocked(path) {
		t.Error("IsLocked is true after Close")
	}
}

func TestLockExcludesOtherGoroutines(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "lock")
	var holders atomic.Int32
	var workers sync.WaitGroup
	for range 16 {
		workers.Go(func() {
			unlock, err := Lock(t.Context(), path)
			if err != nil {
				t.Error(err)
				return
			}
			defer unlock()
			if holderCount := holders.Add(1); holderCount > 1 {
				t.Errorf("%d goroutines hold the lock", holderCount)
			}
			time.Sleep(time.Millisecond)
			holders.Add(-1)
		})
	}
	workers.Wait()
}
