package mockserver

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"
)

// Always is the request count that keeps a fault active until ClearFaults.
const Always = -1

// A fault intercepts the next remainingCount requests for target.
type fault struct {
	target         string
	remainingCount int
	serve          func(w http.ResponseWriter, r *http.Request, next http.Handler)
}

// A faultInjector counts every request and applies the injected faults.
type faultInjector struct {
	requests counter

	mu      sync.Mutex
	queue   []*fault
	cleared chan struct{}
}

func newFaultInjector() *faultInjector { return &faultInjector{cleared: make(chan struct{})} }

// CountRequests returns the number of requests received for target, including those with a fault.
func (f *faultInjector) CountRequests(target string) int { return f.requests.getCount(target) }

// FailRequests responds to the next count requests for target with status, without handling them.
func (f *faultInjector) FailRequests(target string, status, count int) {
	f.injectFault(target, count, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, http.StatusText(status), status)
	})
}

// DropResponses handles the next count requests for target, so that a tool runs or a token is consumed,
// and then closes the connection without a response.
func (f *faultInjector) DropResponses(target string, count int) {
	f.injectFault(target, count, func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(discardWriter{}, r)
		panic(http.ErrAbortHandler)
	})
}

// BlockRequests blocks the next count requests for target until ClearFaults, and then handles those that
// have not been cancelled.
func (f *faultInjector) BlockRequests(target string, count int) {
	f.mu.Lock()
	cleared := f.cleared
	f.mu.Unlock()
	f.injectFault(target, count, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		select {
		case <-cleared:
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
}

// ClearFaults removes all faults and releases the blocked requests.
func (f *faultInjector) ClearFaults() {
	f.mu.Lock()
	defer f.mu.Unlock()
	close(f.cleared)
	f.queue = nil
	f.cleared = make(chan struct{})
}

func (f *faultInjector) injectFault(
	target string, count int, serve func(http.ResponseWriter, *http.Request, http.Handler),
) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.queue = append(f.queue, &fault{target: target, remainingCount: count, serve: serve})
}

// consumeFault returns the oldest active fault for any of targets and decrements its remainingCount.
func (f *faultInjector) consumeFault(targets []string) *fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, fault := range f.queue {
		if fault.remainingCount != 0 && slices.Contains(targets, fault.target) {
			fault.remainingCount--
			return fault
		}
	}
	return nil
}

func (f *faultInjector) interceptRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		targets := []string{r.URL.Path}
		if method := peekMCPMethod(r); method != "" {
			targets = append(targets, method)
		}
		// Consume the fault first, because a test that observes the count may inject the next fault.
		fault := f.consumeFault(targets)
		f.requests.incrementCounts(targets...)
		if fault != nil {
			fault.serve(w, r, next)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// peekMCPMethod returns the JSON-RPC method in the body of r, if any, and restores the body.
func peekMCPMethod(r *http.Request) string {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	var message struct{ Method string }
	_ = json.Unmarshal(body, &message) // a body that is not JSON-RPC has no method
	return message.Method
}

// discardWriter is an http.ResponseWriter that discards the response.
type discardWriter struct{}

func (discardWriter) Header() http.Header         { return http.Header{} }
func (discardWriter) Write(p []byte) (int, error) { return len(p), nil }
func (discardWriter) WriteHeader(int)             {}
func (discardWriter) Flush()                      {}

type counter struct {
	mu     sync.Mutex
	counts map[string]int
}

func (c *counter) incrementCounts(keys ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	for _, key := range keys {
		c.counts[key]++
	}
}

func (c *counter) getCount(key string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counts[key]
}
