package bridge

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/diagnostics/statuslog"
	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/wire"
)

// A fakeServer is an mcp.Server whose requests stay in flight until the test responds to them.
type fakeServer struct {
	mcp.Server // the bridge calls no other method in these tests

	preservesOrder bool
	info           *mcp.Info
	handleEvent    func(mcp.Event)

	mu         sync.Mutex
	caller     *mcp.Caller
	tools      []wire.Raw
	listParams wire.Object // of the last list request
	received   []*receivedMessage
}

// A receivedMessage is a request or notification whose turn has started.
type receivedMessage struct {
	*wire.Message
	ctx       context.Context
	caller    *mcp.Caller
	responses chan *wire.Message
}

func (m *receivedMessage) respondWith(result string) {
	m.responses <- wire.NewResultResponse(parseObject(result))
}

func (s *fakeServer) SubscribeEvents(handleEvent func(mcp.Event)) { s.handleEvent = handleEvent }

func (s *fakeServer) GetStatus() mcp.Status {
	return mcp.Status{PreservesOrder: s.preservesOrder, Info: s.info}
}

func (s *fakeServer) Initialize(caller *mcp.Caller) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.caller = caller
}

func (s *fakeServer) getCaller() *mcp.Caller {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.caller
}

func (s *fakeServer) setTools(names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools = nil
	for _, name := range names {
		s.tools = append(s.tools, wire.NewObject("name", wire.EncodeString(name)).EncodeJSON())
	}
}

func (s *fakeServer) GetCachedList(wire.List) mcp.Listing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return mcp.Listing{Items: s.tools}
}

func (s *fakeServer) ListItems(_ context.Context, _ *mcp.Caller, request mcp.ListRequest) (mcp.Listing, error) {
	s.mu.Lock()
	s.listParams = request.Params
	s.mu.Unlock()
	return s.GetCachedList(request.List), nil
}

func (s *fakeServer) CheckRequest(context.Context, *mcp.Caller, *wire.Message) error { return nil }

func (s *fakeServer) SendRequest(ctx context.Context, caller *mcp.Caller, m *wire.Message) (*wire.Message, error) {
	caller.WaitForTurn(ctx)
	received := &receivedMessage{Message: m, ctx: ctx, caller: caller, responses: make(chan *wire.Message, 1)}
	s.mu.Lock()
	s.received = append(s.received, received)
	s.mu.Unlock()
	select {
	case response := <-received.responses:
		return response, nil
	case <-ctx.Done():
		return nil, apperror.FromError(ctx.Err())
	}
}

func (s *fakeServer) SendNotification(ctx context.Context, caller *mcp.Caller, notification *wire.Message) error {
	_, err := s.SendRequest(ctx, caller, notification)
	return err
}

// expectMessages returns the messages that arrived since the last call, which must be expectedCount.
func (s *fakeServer) expectMessages(t *testing.T, expectedCount int) []*receivedMessage {
	t.Helper()
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	received := s.received
	s.received = nil
	if len(received) != expectedCount {
		t.Fatalf("the server received %d messages, expected %d", len(received), expectedCount)
	}
	return received
}

type noLogin struct{ mcp.Authenticator }

func (noLogin) UsesLogin() bool { return false }

// A fakeAgent is the other end of a bridge's input and output.
type fakeAgent struct {
	t       *testing.T
	input   *io.PipeWriter
	cancel  context.CancelFunc
	stopped chan struct{}

	mu          sync.Mutex
	output      strings.Builder
	writeErr    error
	outputPause chan struct{} // if set, writes block until it is closed
}

// startBridge serves server until the test ends. It must be called in a synctest bubble.
func startBridge(t *testing.T, server *fakeServer) *fakeAgent {
	ctx, cancel := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	agent := &fakeAgent{t: t, input: writer, cancel: cancel, stopped: make(chan struct{})}
	go func() {
		defer close(agent.stopped)
		log := statuslog.New(statuslog.Options{})
		Serve(ctx, reader, agent, Options{Name: "docs", Server: server, Authenticator: noLogin{}, Log: log})
	}()
	t.Cleanup(func() {
		writer.Close()
		<-agent.stopped
	})
	synctest.Wait()
	return agent
}

func (a *fakeAgent) Write(data []byte) (int, error) {
	a.mu.Lock()
	pause := a.outputPause
	a.mu.Unlock()
	if pause != nil {
		<-pause
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.writeErr != nil {
		return 0, a.writeErr
	}
	return a.output.Write(data)
}

func (a *fakeAgent) pauseOutput() (resume func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	pause := make(chan struct{})
	a.outputPause = pause
	return func() { close(pause) }
}

func (a *fakeAgent) sendLine(format string, args ...any) {
	if _, err := fmt.Fprintf(a.input, format+"\n", args...); err != nil {
		a.t.Errorf("cannot write to the bridge: %v", err)
	}
}

func (a *fakeAgent) callTool(id int, name string) {
	a.sendLine(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q}}`, id, name)
}

// sendModernRequest sends a request whose params are members and the _meta of a modern agent.
func (a *fakeAgent) sendModernRequest(id int, method, members string) {
	a.sendRequestWithMeta(id, method, members, formatCapabilities(`{"elicitation":{}}`))
}

// sendRequestWithMeta is sendModernRequest with metaMembers in place of the default capabilities.
func (a *fakeAgent) sendRequestWithMeta(id int, method, members, metaMembers string) {
	a.sendLine(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s,"_meta":{%q:%q,%s}}}`,
		id, method, members, wire.MetaVersion, wire.ModernVersion, metaMembers)
}

func formatCapabilities(capabilities string) string {
	return fmt.Sprintf("%q:%s", wire.MetaCapabilities, capabilities)
}

// expectOutput returns the lines written since the last call. Each must contain its substring.
func (a *fakeAgent) expectOutput(substrings ...string) []string {
	a.t.Helper()
	synctest.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	lines := strings.FieldsFunc(a.output.String(), func(r rune) bool { return r == '\n' })
	a.output.Reset()
	if len(lines) != len(substrings) {
		a.t.Fatalf("the agent received %.200q, expected %q", lines, substrings)
	}
	for i, line := range lines {
		if !strings.Contains(line, substrings[i]) {
			a.t.Fatalf("the agent received %.200s, expected it to contain %s", line, substrings[i])
		}
	}
	return lines
}

func (a *fakeAgent) hasStopped() bool {
	synctest.Wait()
	select {
	case <-a.stopped:
		return true
	default:
		return false
	}
}

func parseObject(text string) wire.Object {
	object, err := wire.ParseObject([]byte(text))
	if err != nil {
		panic(err)
	}
	return object
}

func runInBubble(t *testing.T, test func(*testing.T)) {
	t.Parallel()
	synctest.Test(t, test)
}
