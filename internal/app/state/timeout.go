package state

import (
	"context"
	"time"

	"mcp-connect/internal/config"
)

// WithTimeout returns a Server whose requests have timeout, or s itself if timeout is 0.
// The two share one cache, so only s needs closing.
func (s *Server) WithTimeout(timeout time.Duration) *Server {
	if timeout == 0 {
		return s
	}
	derived := &Server{Host: s.Host, Config: s.Config, Cache: s.Cache, Slots: s.Slots}
	derived.Config.Entry.Timeout = config.Duration(timeout)
	return derived
}

// NewValidationContext returns the context for validating one call, which ends at the server's timeout.
func (s *Server) NewValidationContext(ctx context.Context) (context.Context, context.CancelFunc) {
	if timeout := time.Duration(s.Config.Entry.Timeout); timeout > 0 {
		return context.WithTimeout(ctx, timeout)
	}
	return context.WithCancel(ctx)
}
