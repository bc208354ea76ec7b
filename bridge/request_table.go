package bridge

import (
	"sync"
	"time"

	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/wire"
)

const (
	shutdownTimeout      = time.Second
	shutdownPollInterval = 5 * time.Millisecond
)

// A requestTable holds the agent's requests in flight.
type requestTable struct {
	mu       sync.Mutex
	byID     map[string]*request // those that have a pending response
	inFlight map[*request]struct{}
}

func newRequestTable() requestTable {
	return requestTable{byID: map[string]*request{}, inFlight: map[*request]struct{}{}}
}

// addPendingResponse starts a round of r.
func (t *requestTable) addPendingResponse(r *request, pending pendingResponse) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byID[string(pending.id)] = r
	t.inFlight[r] = struct{}{}
	r.pendingResponses <- pending
}

func (t *requestTable) removePendingResponse(pending pendingResponse) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byID, string(pending.id))
}

func (t *requestTable) removeRequest(r *request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.inFlight, r)
}

// cancelRequest applies the params of notifications/cancelled.
func (t *requestTable) cancelRequest(params wire.Object) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.byID[string(params.Get("requestId"))]; r != nil {
		r.cancel(&mcp.CancellationError{Params: params})
	}
}

// findRequest returns any request in flight that matches, or nil.
func (t *requestTable) findRequest(matches func(*request) bool) *request {
	t.mu.Lock()
	defer t.mu.Unlock()
	for r := range t.inFlight {
		if matches(r) {
			return r
		}
	}
	return nil
}

// waitForCancelled lets cancelled requests notify the server and be audited. It has a timeout,
// because a request may be blocked in a write to the agent.
func (t *requestTable) waitForCancelled() {
	deadline := time.Now().Add(shutdownTimeout)
	for t.findRequest(func(*request) bool { return true }) != nil && time.Now().Before(deadline) {
		time.Sleep(shutdownPollInterval)
	}
}
