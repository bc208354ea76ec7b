package bridge

import (
	"context"
	"crypto/rand"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/wire"
)

var errAgentDisconnected = apperror.New(apperror.Cancelled, apperror.StageTransport, "the agent has disconnected")

// A serverRequestTable holds the server's requests to the agent. A legacy agent receives them as
// requests, and a modern agent in rounds (see rounds.go).
type serverRequestTable struct {
	// statePrefix starts each requestState of this bridge. It is random because the server may be a
	// bridge too.
	statePrefix string

	mu     sync.Mutex
	lastID int
	byID   map[string]chan<- *wire.Message
	rounds map[string]round // by requestState
	// queue holds server requests until a request in flight can return them as input_required.
	queue []*queuedRequest
}

func newServerRequestTable() serverRequestTable {
	return serverRequestTable{
		statePrefix: rand.Text() + ":",
		byID:        map[string]chan<- *wire.Message{},
		rounds:      map[string]round{},
	}
}

// HandleRequest implements mcp.Handler for a server request that relates to no known request.
func (b *bridge) HandleRequest(ctx context.Context, serverRequest *wire.Message) (*wire.Message, error) {
	if !b.isModern.Load() {
		return b.sendLegacyRequest(ctx, serverRequest)
	}
	if !isInputRequest(serverRequest.Method) {
		const message = "the agent's protocol revision has no such request"
		return wire.NewErrorResponse(jsonrpc.CodeMethodNotFound, message, nil), nil
	}
	return b.sendInAnyRound(ctx, serverRequest)
}

// HandleRequest implements mcp.Handler for a server request that relates to r.
func (r *request) HandleRequest(ctx context.Context, serverRequest *wire.Message) (*wire.Message, error) {
	if r.canRequireInput() && isInputRequest(serverRequest.Method) {
		return r.sendInRound(ctx, serverRequest)
	}
	return r.bridge.HandleRequest(ctx, serverRequest)
}

func (b *bridge) sendLegacyRequest(ctx context.Context, serverRequest *wire.Message) (*wire.Message, error) {
	if err := b.waitUntilInitialized(ctx); err != nil {
		return nil, err
	}
	responses := make(chan *wire.Message, 1)
	id := b.serverRequests.addRequest(responses)
	defer b.serverRequests.removeRequest(id)

	b.output.sendMessage(serverRequest.WithID(id))
	response, err := b.waitForAgentResponse(ctx, responses)
	if err != nil && ctx.Err() != nil {
		b.output.sendMessage(&wire.Message{Method: wire.Cancelled, Params: wire.NewObject("requestId", id)})
	}
	return response, err
}

func (b *bridge) waitUntilInitialized(ctx context.Context) error {
	select {
	case <-b.initialized:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-b.inputClosed:
		return errAgentDisconnected
	}
}

func (b *bridge) waitForAgentResponse(ctx context.Context, responses <-chan *wire.Message) (*wire.Message, error) {
	var err error
	select {
	case response := <-responses:
		return response, nil
	case <-ctx.Done():
		err = ctx.Err()
	case <-b.inputClosed:
		err = errAgentDisconnected
	}
	select {
	case response := <-responses: // it arrived at the same time
		return response, nil
	default:
		return nil, err
	}
}

// addRequest returns a new request ID, whose response goes to responses.
func (t *serverRequestTable) addRequest(responses chan<- *wire.Message) wire.Raw {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastID++
	id := strconv.Itoa(t.lastID)
	t.byID[id] = responses
	return wire.Raw(id)
}

// removeRequest returns the channel that was registered for id, or nil.
func (t *serverRequestTable) removeRequest(id wire.Raw) chan<- *wire.Message {
	t.mu.Lock()
	defer t.mu.Unlock()
	responses := t.byID[string(id)]
	delete(t.byID, string(id))
	return responses
}

func (t *serverRequestTable) deliverResponse(response *wire.Message) {
	if responses := t.removeRequest(response.ID); responses != nil {
		responses <- response
	}
}
