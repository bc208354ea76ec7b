//go:build stress && linux

package stress

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/mcp/wire"
)

// A rawServer is an MCP server that streams messages of any size, without an SDK. Its tool "add" adds two
// numbers, and "inflate" responds with a message of the given size.
type rawServer struct {
	pageCount int // of its tool list
	pageSize  int // in bytes, at least
}

type rawRequest struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Cursor    string
		Arguments struct{ A, B, Size int }
	}
}

func parseRequest(message []byte) (r rawRequest, expectsResponse bool) {
	return r, json.Unmarshal(message, &r) == nil && r.ID != nil
}

// writePadded writes prefix, padding and suffix, size bytes in total.
func writePadded(w io.Writer, prefix, suffix string, size int) {
	chunk := []byte(strings.Repeat("x", 64<<10))
	_, err := io.WriteString(w, prefix)
	paddingSize := size - len(prefix) - len(suffix)
	for remainingCount := paddingSize; remainingCount > 0 && err == nil; remainingCount -= len(chunk) {
		_, err = w.Write(chunk[:min(remainingCount, len(chunk))])
	}
	fmt.Fprint(w, suffix)
}

func (s rawServer) writeResponse(w io.Writer, r rawRequest) {
	prefix := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,`, r.ID)
	switch arguments := r.Params.Arguments; r.Method {
	case wire.Initialize:
		fmt.Fprint(w, prefix, `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},`,
			`"serverInfo":{"name":"peer","version":"1"}}}`)
	case wire.ListTools:
		page, _ := strconv.Atoi(r.Params.Cursor)
		name := "inflate"
		next := fmt.Sprintf(`,"nextCursor":"%d"`, page+1)
		if page > 0 {
			name = fmt.Sprint("tool_", page)
		}
		if page+1 == s.pageCount {
			next = ""
		}
		tool := fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"},"description":"`, name)
		writePadded(w, prefix+`"result":{"tools":[`+tool, `"}]`+next+"}}", s.pageSize)
	case wire.CallTool:
		writePadded(w, fmt.Sprintf(`%s"result":{"content":[{"type":"text","text":"%d`, prefix, arguments.A+arguments.B),
			`"}]}}`, arguments.Size)
	default:
		fmt.Fprint(w, prefix, `"error":{"code":-32601,"message":"no such method"}}`)
	}
}

func (s rawServer) serveStdio() {
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		if r, ok := parseRequest(line); ok {
			s.writeResponse(os.Stdout, r)
			fmt.Println()
		}
	}
}

func (s rawServer) writeEvent(w http.ResponseWriter, r rawRequest) {
	fmt.Fprint(w, "data: ")
	s.writeResponse(w, r)
	fmt.Fprint(w, "\n\n")
	_ = http.NewResponseController(w).Flush()
}

// The transports of a rawServer.
const (
	transportStdio     = "stdio"
	transportJSON      = "json"
	transportEvents    = "events"
	transportLegacySSE = "legacy-sse"
)

// startServer starts the server, unless transport is stdio, and returns its config entry. Over stdio it
// has one page of tools.
func (s rawServer) startServer(t *testing.T, transport string) config.Entry {
	if transport == transportStdio {
		return config.Entry{Command: testExecutable, Args: []string{roleServer}}
	}
	requests := make(chan rawRequest, 16)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{transport}", func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		switch r, ok := parseRequest(body); {
		case !ok:
			w.WriteHeader(http.StatusAccepted)
		case transport == transportLegacySSE:
			requests <- r
			w.WriteHeader(http.StatusAccepted)
		case transport == transportJSON:
			w.Header().Set("Content-Type", "application/json")
			s.writeResponse(w, r)
		default:
			w.Header().Set("Content-Type", "text/event-stream")
			s.writeEvent(w, r)
		}
	})
	mux.HandleFunc("GET /"+transportLegacySSE, func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "event: endpoint\ndata: /inbox\n\n")
		_ = http.NewResponseController(w).Flush()
		for {
			select {
			case r := <-requests:
				s.writeEvent(w, r)
			case <-req.Context().Done():
				return
			}
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	entry := config.Entry{URL: server.URL + "/" + transport, Type: config.TypeHTTP}
	if transport == transportLegacySSE {
		entry.Type = config.TypeSSE
	}
	return entry
}
