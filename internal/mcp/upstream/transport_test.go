package upstream

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/mcp/wire"
)

// An exchange is one HTTP request to a test server.
type exchange struct {
	http.ResponseWriter
	request *http.Request
	method  string // the JSON-RPC method
	id      wire.Raw
}

func (e exchange) formatResult() string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":%q,"content":[]}}`,
		e.id, wire.LatestLegacyVersion)
}

func (e exchange) sendBody(status int, contentType, body string) {
	e.Header().Set("Content-Type", contentType)
	e.WriteHeader(status)
	_, _ = io.WriteString(e, body)
	_ = http.NewResponseController(e.ResponseWriter).Flush()
}

func (e exchange) sendError(status, code int, text string) {
	e.sendBody(status, "application/json", fmt.Sprintf(`{"id":%s,"error":{"code":%d,"message":%q}}`, e.id, code, text))
}

// sendDefault responds as a legacy server with sessions.
func (e exchange) sendDefault() {
	e.Header().Set(sessionHeader, "session-1")
	if e.id == nil {
		e.WriteHeader(http.StatusAccepted)
		return
	}
	e.sendBody(http.StatusOK, "application/json", e.formatResult())
}

// connectToHandler returns a Conn to entry, whose URL is a path on a server that calls handle.
func connectToHandler(t *testing.T, entry config.Entry, handle func(exchange)) *Conn {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		message, _ := wire.ParseObject(body)
		handle(exchange{w, r, message.GetString("method"), message.Get("id")})
	}))
	t.Cleanup(server.Close)
	entry.URL = server.URL + entry.URL
	conn := New(Options{
		ExpandEntry: func(context.Context) (config.Entry, error) { return entry, nil },
		Client: ClientProfile{
			InitializeParams: wire.NewObject("protocolVersion", wire.EncodeString(wire.LatestLegacyVersion)),
		},
	})
	t.Cleanup(conn.Close)
	return conn
}

// connectToToolHandler is connectToHandler for a server that calls handle only for tools/call.
func connectToToolHandler(t *testing.T, handle func(exchange)) *Conn {
	t.Helper()
	entry := config.Entry{Headers: map[string]string{"Authorization": "Bearer hunter2-in-header"}}
	return connectToHandler(t, entry, func(e exchange) {
		if e.method == wire.CallTool {
			handle(e)
		} else {
			e.sendDefault()
		}
	})
}

func callTestTool(t *testing.T, conn *Conn) (*wire.Message, error) {
	t.Helper()
	return conn.Call(t.Context(), Request{Message: &wire.Message{Method: wire.CallTool}})
}

func assertCallSucceeds(t *testing.T, conn *Conn) {
	t.Helper()
	if response, err := callTestTool(t, conn); err != nil || response.Result == nil {
		t.Fatalf("response %+v, error %v; expected a result", response, err)
	}
}
