package token

import (
	"time"

	"mcp-connect/internal/platform/retry"
)

// A cooldown delays the next refresh or save after a failed one. The zero value is inactive.
type cooldown struct {
	lastError error
	retryAt   time.Time
	backoff   *retry.Backoff
}

func (c *cooldown) isActive() bool { return time.Now().Before(c.retryAt) }

// start records cause and activates c for the next delay of its backoff.
func (c *cooldown) start(cause error) {
	if c.backoff == nil {
		c.backoff = retry.NewBackoff()
	}
	c.lastError = cause
	c.retryAt = time.Now().Add(c.backoff.GetNextDelay())
}

// cancel permits an attempt now. It does not reset the backoff.
func (c *cooldown) cancel() { c.retryAt = time.Time{} }
