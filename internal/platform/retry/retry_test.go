package retry

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestDelayGrowsUntilConnectionIsStable(t *testing.T) {
	t.Parallel()
	backoff := NewBackoff()
	for range 20 {
		if delay := backoff.GetNextDelay(); delay > 30*time.Second {
			t.Fatalf("the delay is %v", delay)
		}
	}
	backoff.ResetIfStable(stableUptime - 1)
	if delay := backoff.GetNextDelay(); delay < 10*time.Second {
		t.Errorf("after an unstable connection, the delay is %v", delay)
	}
	backoff.ResetIfStable(stableUptime)
	if delay := backoff.GetNextDelay(); delay > time.Second/2 {
		t.Errorf("after a stable connection, the delay is %v", delay)
	}
}

func TestWaitForAttemptDelaysAllButFirstAttempt(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		backoff := NewBackoff()
		start := time.Now()
		for i, expected := range []struct {
			shouldAttempt bool
			elapsedTime   time.Duration
		}{{true, 0}, {true, time.Minute}, {false, 90 * time.Second}} {
			shouldAttempt := backoff.WaitForAttempt(ctx, time.Minute)
			if shouldAttempt != expected.shouldAttempt || time.Since(start) != expected.elapsedTime {
				t.Errorf("wait %d returned %v at %v, expected %+v", i, shouldAttempt, time.Since(start), expected)
			}
		}
		if NewBackoff().WaitForAttempt(ctx, 0) {
			t.Error("WaitForAttempt returned true for a context that is done")
		}
	})
}
