package token

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
)

func TestCooldownGrowsToAMaximum(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var c cooldown
		var delays []time.Duration
		for range 12 {
			c.start(apperror.Timeout)
			delay := time.Until(c.retryAt)
			delays = append(delays, delay)
			time.Sleep(delay - time.Nanosecond)
			if !c.isActive() {
				t.Fatalf("the cooldown ended before %v", delay)
			}
			time.Sleep(time.Nanosecond)
			if c.isActive() {
				t.Fatalf("the cooldown is active after %v", delay)
			}
		}
		if first, last := delays[0], delays[11]; first > time.Second || last < 10*time.Second || last > 31*time.Second {
			t.Errorf("delays are %v, expected growth from under 1s to between 10s and 30s", delays)
		}
	})
}

func TestRefreshReturnsLastErrorDuringCooldown(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var source Source // it has no account, so a refresh attempt would panic
		expected := errors.New("HTTP 503")
		source.cooldown.start(expected)
		if actual := source.refreshToken(t.Context(), "stale"); !errors.Is(actual, expected) {
			t.Errorf("error is %v, expected %v", actual, expected)
		}
	})
}

func TestGetTokenDuringRefreshUsesLastTokenUntilExpiry(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var source Source
		source.lastUsed.Store(&auth.Credential{AccessToken: "last", ExpiresAt: time.Now().Add(time.Minute)})
		source.mu.Lock() // as a refresh in progress does
		defer source.mu.Unlock()
		if token, err := source.GetToken(t.Context()); token != "last" || err != nil {
			t.Errorf("GetToken returned %q and %v, expected the last token", token, err)
		}

		// A goroutine that is blocked on a mutex stops the fake clock, so the deadline passes first.
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		time.Sleep(time.Minute)
		if _, err := source.GetToken(ctx); !errors.Is(err, apperror.Timeout) || !errors.Is(err, ErrNoToken) {
			t.Errorf("error is %v, expected a timeout with ErrNoToken", err)
		}
	})
}

func TestRunDetachedReturnsAtDeadlineAndOperationContinues(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		startTime := time.Now()
		finished := make(chan struct{})
		_, err := runDetached(ctx, func() (string, error) {
			time.Sleep(time.Minute)
			close(finished)
			return "token", nil
		})
		if elapsedTime := time.Since(startTime); !errors.Is(err, apperror.Timeout) || elapsedTime != time.Second {
			t.Errorf("error is %v after %v, expected a timeout after 1s", err, elapsedTime)
		}
		<-finished
	})
}
