package upstream

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/apperror/recovery"
	"mcp-connect/internal/config"
)

var errCommandHeadersRejected = apperror.New(apperror.AuthExpired, apperror.StageCredentials,
	`the server rejected the headers from "headersCommand"`).
	WithAction("check the credential that the command prints")

// A headersRun is one execution of a headersCommand, which all concurrent requests share.
type headersRun struct {
	command config.HeadersCommand
	done    chan struct{} // closed when headers or err is set
	headers map[string]string
	err     error
}

// A headersCache holds the output of a Conn's headersCommand until the server rejects it.
type headersCache struct {
	mu      sync.Mutex
	current *headersRun   // nil if the next request must run the command
	recent  []*headersRun // the latest successful runs, oldest first
}

// acquireHeaders returns a successful run of the entry's headersCommand, or nil if it has none. If ctx
// ends first, the command continues for the other requests.
func (s *session) acquireHeaders(ctx context.Context) (*headersRun, error) {
	command := s.entry.HeadersCommand
	if command.IsZero() {
		return nil, nil
	}
	cache := &s.conn.headers
	cache.mu.Lock()
	run := cache.current
	if run == nil || run.command.Script != command.Script || !slices.Equal(run.command.Args, command.Args) {
		run = &headersRun{command: command, done: make(chan struct{})}
		cache.current = run
		go s.executeRun(run)
	}
	cache.mu.Unlock()
	select {
	case <-run.done:
		return run, run.err
	case <-ctx.Done():
		return nil, getContextError(ctx)
	}
}

func (s *session) executeRun(run *headersRun) {
	defer recovery.RecoverPanic()
	defer close(run.done)
	run.headers, run.err = s.runHeadersCommand(s.conn.ctx, headersCommandTimeout)
	cache := &s.conn.headers
	if run.err != nil {
		cache.discardRun(run)
		return
	}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	cache.recent = append(cache.recent, run)
	cache.recent = cache.recent[max(0, len(cache.recent)-maxRecordedTokenCount):]
}

// discardRun makes the next request run the command, unless a later run has replaced run.
func (c *headersCache) discardRun(run *headersRun) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == run {
		c.current = nil
	}
}

// getLatestRun returns the latest successful run, or nil. It never runs the command.
func (c *headersCache) getLatestRun() *headersRun {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.recent) == 0 {
		return nil
	}
	return c.recent[len(c.recent)-1]
}

// listCredentials returns the values to mask in the server's text.
func (c *headersCache) listCredentials() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var values []string
	for _, run := range c.recent {
		values = append(values, config.ListHeaderCredentials(run.headers)...)
	}
	return values
}

// hasAuthorization reports whether r has an Authorization header, which replaces a login. r may be nil.
func (r *headersRun) hasAuthorization() bool {
	return r != nil && config.Entry{Headers: r.headers}.HasAuthorization()
}

// mergeHeaders returns a copy of header with those headers of r that it lacks. r may be nil.
func (r *headersRun) mergeHeaders(header http.Header) http.Header {
	header = header.Clone()
	if r == nil {
		return header
	}
	for name, value := range r.headers {
		if len(header.Values(name)) == 0 {
			header.Set(name, value)
		}
	}
	return header
}
