package supervisor

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp"
)

// A healthMonitor holds the health of a connection. Connecting and listing the tools determine it.
// A failed call only requests a check, so that one failure does not change the agent's tool list.
type healthMonitor struct {
	checkRequests chan struct{}
	disconnects   chan struct{}
	current       atomic.Pointer[mcp.Health]

	// mu orders the updates, and so the calls of report.
	mu          sync.Mutex
	report      func(mcp.Health)
	cancelCheck context.CancelFunc
}

func (m *healthMonitor) initialize(report func(mcp.Health)) {
	m.checkRequests = make(chan struct{}, 1)
	m.disconnects = make(chan struct{}, 1)
	m.current.Store(&mcp.Health{ListFailure: mcp.ErrConnecting})
	m.report = report
	m.cancelCheck = func() {}
}

func (m *healthMonitor) getHealth() mcp.Health { return *m.current.Load() }

func (m *healthMonitor) isHealthy() bool { return m.getHealth().GetFailure() == nil }

func (m *healthMonitor) updateHealth(update func(*mcp.Health)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	health := m.getHealth()
	update(&health)
	m.current.Store(&health)
	m.report(health)
}

// recordFirstConnect records the result of the first connection attempt, unless a list request has
// already recorded its own.
func (m *healthMonitor) recordFirstConnect(err error) {
	m.updateHealth(func(health *mcp.Health) {
		if health.ListFailure == mcp.ErrConnecting {
			health.ListFailure = toFailure(err)
		}
	})
}

// recordToolList records the result of listing the tools.
func (m *healthMonitor) recordToolList(err error) {
	if !errors.Is(err, apperror.Cancelled) {
		m.updateHealth(func(health *mcp.Health) { health.ListFailure = toFailure(err) })
	}
}

// recordCall records the result of any request other than a list.
func (m *healthMonitor) recordCall(err error) {
	switch {
	case err == nil && m.isHealthy(), errors.Is(err, apperror.Cancelled):
		return
	case err == nil, apperror.NeedsLogin(err):
		m.updateHealth(func(health *mcp.Health) { health.CallFailure = toFailure(err) })
	}
	m.requestCheck()
}

// recordLoginChange discards what was known under the previous login, and restarts the check.
func (m *healthMonitor) recordLoginChange() {
	m.updateHealth(func(health *mcp.Health) {
		health.CallFailure = nil
		health.ListFailure = cmp.Or(health.ListFailure, mcp.ErrConnecting)
		m.cancelCheck()
	})
	m.requestCheck()
}

func (m *healthMonitor) recordDisconnect() { signalChannel(m.disconnects) }

// requestCheck schedules a health check. Requests that are still pending are merged.
func (m *healthMonitor) requestCheck() { signalChannel(m.checkRequests) }

// newCheckContext returns a context that the next login change cancels. It cancels the previous one.
func (m *healthMonitor) newCheckContext(parent context.Context) context.Context {
	ctx, cancel := context.WithCancel(parent)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cancelCheck()
	m.cancelCheck = cancel
	return ctx
}

func toFailure(err error) *apperror.Error {
	if err == nil {
		return nil
	}
	return apperror.FromError(err)
}

func signalChannel(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
