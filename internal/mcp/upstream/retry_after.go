package upstream

import (
	"errors"
	"net/http"
	"strconv"
	"time"
)

// maxRetryAfter bounds Retry-After, so that an incorrect value cannot disable reconnection.
const maxRetryAfter = time.Hour

// parseRetryAfter returns the delay of the Retry-After header, or 0 if it is absent or invalid.
func parseRetryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	retryTime, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if serverTime, err := http.ParseTime(header.Get("Date")); err == nil {
		now = serverTime // the server's clock may differ from the local one
	}
	return min(max(0, retryTime.Sub(now).Round(time.Second)), maxRetryAfter)
}

// GetRetryAfter returns the delay that the server requested with the failure err, or 0.
func GetRetryAfter(err error) time.Duration {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.RetryAfter
	}
	return 0
}

// recordRetryAfter records the Retry-After header of the response to a POST request. A success
// cancels the delay.
func (c *Conn) recordRetryAfter(resp *http.Response) {
	if isSuccess(resp) {
		c.retryTime.Store(nil)
	} else if delay := parseRetryAfter(resp.Header, time.Now()); delay > 0 {
		c.retryTime.Store(new(time.Now().Add(delay)))
	}
}

// GetRetryDelay returns the remainder of the delay that the server has requested with Retry-After.
// Conn does not enforce it: it applies to automatic retries, not to a user's request.
func (c *Conn) GetRetryDelay() time.Duration {
	if retryTime := c.retryTime.Load(); retryTime != nil {
		return max(0, time.Until(*retryTime))
	}
	return 0
}
