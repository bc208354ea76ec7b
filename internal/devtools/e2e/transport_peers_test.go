package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
)

// relayCommand starts the bridge to the server that newRelayHome configures.
var relayCommand = []string{"mcp-connect", "mcp", "peer"}

// newRelayHome returns a home whose one server is entry.
func newRelayHome(t *testing.T, entry config.Entry) *harness.Home {
	t.Helper()
	home := harness.New(t).WithEnv("MCP_CONNECT_CREDENTIAL_STORE=file")
	writeRelayConfig(t, home.GetStatePath("config.json"), entry)
	return home
}

func writeRelayConfig(t *testing.T, path string, entry config.Entry) {
	t.Helper()
	data, err := json.Marshal(map[string]map[string]config.Entry{"mcpServers": {"peer": entry}})
	harness.AssertNoError(t, err)
	harness.AssertNoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	harness.AssertNoError(t, os.WriteFile(path, data, 0o600))
}

// startRelayAgent returns a legacy agent that has completed initialization with a bridge to entry.
func startRelayAgent(t *testing.T, entry config.Entry) *harness.Agent {
	t.Helper()
	agent := newRelayHome(t, entry).StartAgent(relayCommand...)
	agent.Initialize()
	return agent
}

// requireFields stops the test unless message matches pairs, which alternate a path and its expected value.
func requireFields(t *testing.T, message harness.JSON, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if actual := message.GetString(pairs[i]); actual != pairs[i+1] {
			t.Fatalf("%s = %.300q, expected %.300q, in %.1000s", pairs[i], actual, pairs[i+1], message)
		}
	}
}

// JSON paths in the response to a tool call.
const (
	resultTextPath    = "result.content.0.text"
	resultCodePath    = "result.structuredContent.code"
	resultOutcomePath = "result.structuredContent.outcome"
)

const scriptedInitializeResult = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},` +
	`"serverInfo":{"name":"scripted","version":"1"}}`

func formatResultResponse(request harness.JSON, result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, request.GetJSON("id"), result)
}

func formatLogNotification(text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":%q}}`, text)
}

var buildSocketStdio = sync.OnceValues(func() (string, error) {
	program, err := filepath.Abs("../../../.tools/socketstdio.exe") // only Windows requires the suffix
	if err != nil {
		return "", err
	}
	out, err := exec.Command("go", "build", "-buildvcs=false", "-o", program, "./testdata/socketstdio").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return program, nil
})

// A stdioPeer is a local server whose stdio is a socket that the test reads and writes.
type stdioPeer struct {
	t        *testing.T
	listener *net.TCPListener
	entry    config.Entry
}

func newStdioPeer(t *testing.T, args ...string) *stdioPeer {
	t.Helper()
	program, err := buildSocketStdio()
	harness.AssertNoError(t, err)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	harness.AssertNoError(t, err)
	t.Cleanup(func() { listener.Close() })
	entry := config.Entry{Command: program, Args: append([]string{listener.Addr().String()}, args...)}
	return &stdioPeer{t: t, listener: listener, entry: entry}
}

// A stdioConn is the stdio of one of a stdioPeer's processes.
type stdioConn struct {
	net.Conn
	t      *testing.T
	reader *bufio.Reader
}

// acceptProcess waits for the next process.
func (p *stdioPeer) acceptProcess() *stdioConn {
	p.t.Helper()
	harness.AssertNoError(p.t, p.listener.SetDeadline(time.Now().Add(harness.WaitTimeout)))
	conn, err := p.listener.Accept()
	harness.AssertNoError(p.t, err)
	p.t.Cleanup(func() { conn.Close() })
	harness.AssertNoError(p.t, conn.SetDeadline(time.Now().Add(harness.WaitTimeout)))
	return &stdioConn{Conn: conn, t: p.t, reader: bufio.NewReader(conn)}
}

// startScriptedStdio returns both ends of a bridge to a local server.
func startScriptedStdio(t *testing.T) (*harness.Agent, *stdioConn) {
	t.Helper()
	peer := newStdioPeer(t)
	return startRelayAgent(t, peer.entry), peer.acceptProcess()
}

func (c *stdioConn) readMessage() harness.JSON {
	c.t.Helper()
	line, err := c.reader.ReadString('\n')
	harness.AssertNoError(c.t, err)
	return harness.JSON(line)
}

// readNextAfterHandshake serves the handshake and tool lists, and returns the first other message.
func (c *stdioConn) readNextAfterHandshake() harness.JSON {
	c.t.Helper()
	for {
		switch message := c.readMessage(); message.GetString("method") {
		case "initialize":
			c.sendResult(message, scriptedInitializeResult)
		case "tools/list":
			c.sendResult(message, `{"tools":[]}`)
		case "notifications/initialized":
		default:
			return message
		}
	}
}

func (c *stdioConn) sendLine(line string) {
	c.t.Helper()
	_, err := io.WriteString(c, line+"\n")
	harness.AssertNoError(c.t, err)
}

func (c *stdioConn) sendResult(request harness.JSON, result string) {
	c.t.Helper()
	c.sendLine(formatResultResponse(request, result))
}

// waitForExit blocks until the process has exited.
func (c *stdioConn) waitForExit() {
	c.t.Helper()
	if _, err := io.Copy(io.Discard, c); os.IsTimeout(err) {
		c.t.Fatal("a process of the local server is still running")
	}
}

// An httpExchange is one request to an httpScript, with its response writer.
type httpExchange struct {
	http.ResponseWriter
	request *http.Request
	message harness.JSON
	method  string // the JSON-RPC method, or else the HTTP method
}

// An httpScript maps the method of an httpExchange to its handler.
type httpScript map[string]func(httpExchange)

// ServeHTTP calls the script's handler. Without one, it acts as a legacy server with one session.
func (s httpScript) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	exchange := httpExchange{ResponseWriter: w, request: r, message: harness.JSON(body), method: r.Method}
	if method := exchange.message.GetString("method"); method != "" {
		exchange.method = method
	}
	switch handle := s[exchange.method]; {
	case handle != nil:
		handle(exchange)
	case exchange.method == "initialize":
		w.Header().Set("Mcp-Session-Id", "one")
		exchange.sendResult(scriptedInitializeResult)
	case exchange.method == "tools/list":
		exchange.sendResult(`{"tools":[]}`)
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case exchange.message.GetJSON("id") == "":
		w.WriteHeader(http.StatusAccepted)
	default:
		exchange.sendResult(`{"content":[],"served":true}`)
	}
}

func (w httpExchange) sendResult(result string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, formatResultResponse(w.message, result))
}

// writeStream sends part of an event stream.
func (w httpExchange) writeStream(format string, args ...any) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, format, args...)
	_ = http.NewResponseController(w.ResponseWriter).Flush()
}

// waitForDisconnect blocks until the bridge closes the request.
func (w httpExchange) waitForDisconnect() { <-w.request.Context().Done() }

// startHTTPPeer serves handler until the test ends.
func startHTTPPeer(t *testing.T, handler http.Handler) config.Entry {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return config.Entry{URL: server.URL}
}

// receiveWithTimeout returns the next value of c.
func receiveWithTimeout[T any](t *testing.T, c <-chan T, description string) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(harness.WaitTimeout):
		t.Fatalf("timed out waiting for %s", description)
		panic("unreachable")
	}
}
