package upstream

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcp-connect/internal/apperror/recovery"
	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/wire"
)

// These limits bound the memory that a server can occupy by sending requests.
const (
	maxServerRequestCount = 1024
	maxQueuedResponseSize = 8 << 20
	maxResponseSenders    = 16
)

// A limitedHandler rejects a server request while maxServerRequestCount others are in flight.
type limitedHandler struct {
	mcp.Handler
	requestCount *atomic.Int32
}

// limitHandler returns handler with the connection's limit on server requests, or nil for nil.
func (c *Conn) limitHandler(handler mcp.Handler) mcp.Handler {
	if _, isLimited := handler.(limitedHandler); isLimited || handler == nil {
		return handler
	}
	return limitedHandler{handler, &c.serverRequestCount}
}

func (h limitedHandler) HandleRequest(ctx context.Context, request *wire.Message) (*wire.Message, error) {
	defer h.requestCount.Add(-1)
	if h.requestCount.Add(1) > maxServerRequestCount {
		return wire.NewErrorResponse(jsonrpc.CodeInternalError, "too many concurrent requests to the client", nil), nil
	}
	return h.Handler.HandleRequest(ctx, request)
}

// A responseQueue holds the responses that a server has not accepted yet. Blocking the reader
// instead would deadlock with a server that writes all its requests before it reads.
type responseQueue struct {
	mu          sync.Mutex
	responses   []*wire.Message
	size        int
	senderCount int
}

// queueResponse sends response in the background. It drops response if the queue is full, and the
// server's request then times out.
func (s *session) queueResponse(response *wire.Message) {
	q := &s.responseQueue
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.size >= maxQueuedResponseSize {
		return
	}
	q.responses = append(q.responses, response)
	q.size += response.EstimateSize()
	if q.senderCount < maxResponseSenders {
		q.senderCount++
		go s.sendQueuedResponses()
	}
}

func (s *session) sendQueuedResponses() {
	defer recovery.RecoverPanic()
	for response := s.responseQueue.takeNext(); response != nil; response = s.responseQueue.takeNext() {
		_ = s.sendWithTimeout(s.ctx, response) // on failure, the server's request times out
	}
}

// takeNext removes and returns the oldest response. If there is none, it unregisters the calling
// sender and returns nil.
func (q *responseQueue) takeNext() *wire.Message {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.responses) == 0 {
		q.responses = nil
		q.senderCount--
		return nil
	}
	response := q.responses[0]
	q.responses[0] = nil
	q.responses = q.responses[1:]
	q.size -= response.EstimateSize()
	return response
}
