// Package retry provides the exponential backoff of all retry loops.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// stableUptime is the minimum connection uptime that resets a Backoff.
const stableUptime = 10 * time.Second

// A Backoff yields delays that grow from 250 ms to at most 30 s. Jitter prevents many bridges from
// reconnecting to a restarted server simultaneously.
type Backoff struct {
	backoff backoff.ExponentialBackOff
	started bool
}

// NewBackoff returns a Backoff at its initial delay.
func NewBackoff() *Backoff {
	return &Backoff{backoff: backoff.ExponentialBackOff{
		InitialInterval: 250 * time.Millisecond, MaxInterval: 20 * time.Second,
		Multiplier: 2, RandomizationFactor: 0.5,
	}}
}

// GetNextDelay returns the next delay and advances the backoff.
func (b *Backoff) GetNextDelay() time.Duration { return b.backoff.NextBackOff() }

// WaitForAttempt is the condition of a retry loop. The first call returns immediately, and each
// later call sleeps for at least minDelay. It returns false if ctx is done.
func (b *Backoff) WaitForAttempt(ctx context.Context, minDelay time.Duration) bool {
	if !b.started {
		b.started = true
		return ctx.Err() == nil
	}
	return Sleep(ctx, max(minDelay, b.GetNextDelay()))
}

// ResetIfStable resets the backoff if uptime is at least stableUptime, so that the delay keeps
// growing while connections fail immediately.
func (b *Backoff) ResetIfStable(uptime time.Duration) {
	if uptime >= stableUptime {
		b.backoff.Reset()
	}
}

// Sleep blocks for delay or until ctx is done. It returns false if ctx is done.
func Sleep(ctx context.Context, delay time.Duration) bool {
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
