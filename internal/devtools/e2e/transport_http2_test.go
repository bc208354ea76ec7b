package e2e

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
)

// A streamRefusingServer is an HTTP/2 server that receives the first tool call and
// then resets its stream with REFUSED_STREAM, as a faulty proxy can.
type streamRefusingServer struct{ callCount atomic.Int32 }

// serveConnection ignores write errors: the next read fails too.
func (s *streamRefusingServer) serveConnection(_ *http.Server, conn *tls.Conn, _ http.Handler) {
	_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
	framer := http2.NewFramer(conn, conn)
	_ = framer.WriteSettings()
	bodies := map[uint32][]byte{}
	for {
		frame, err := framer.ReadFrame()
		if err != nil {
			return
		}
		streamID := frame.Header().StreamID
		switch frame := frame.(type) {
		case *http2.SettingsFrame:
			if !frame.IsAck() {
				_ = framer.WriteSettingsAck()
			}
		case *http2.HeadersFrame:
			if frame.StreamEnded() {
				writeHTTP2Response(framer, streamID, http.StatusMethodNotAllowed, "")
			}
		case *http2.DataFrame:
			bodies[streamID] = append(bodies[streamID], frame.Data()...)
			if frame.StreamEnded() {
				s.handleMessage(framer, streamID, harness.JSON(bodies[streamID]))
			}
		}
	}
}

func (s *streamRefusingServer) handleMessage(framer *http2.Framer, streamID uint32, message harness.JSON) {
	switch message.GetString("method") {
	case "initialize":
		writeHTTP2Response(framer, streamID, http.StatusOK, formatResultResponse(message, scriptedInitializeResult))
	case "tools/list":
		writeHTTP2Response(framer, streamID, http.StatusOK, formatResultResponse(message, `{"tools":[]}`))
	case "tools/call":
		if s.callCount.Add(1) == 1 {
			_ = framer.WriteRSTStream(streamID, http2.ErrCodeRefusedStream)
			return
		}
		writeHTTP2Response(framer, streamID, http.StatusOK, formatResultResponse(message, `{"content":[]}`))
	default:
		writeHTTP2Response(framer, streamID, http.StatusAccepted, "")
	}
}

func writeHTTP2Response(framer *http2.Framer, streamID uint32, status int, body string) {
	var headers bytes.Buffer
	_ = hpack.NewEncoder(&headers).WriteField(hpack.HeaderField{Name: ":status", Value: strconv.Itoa(status)})
	_ = framer.WriteHeaders(http2.HeadersFrameParam{
		StreamID: streamID, BlockFragment: headers.Bytes(), EndHeaders: true,
	})
	_ = framer.WriteData(streamID, true, []byte(body))
}

func TestHTTP2DoesNotReplayACallAfterRefusedStream(t *testing.T) {
	t.Parallel()
	var peer streamRefusingServer
	server := httptest.NewUnstartedServer(nil)
	server.TLS = &tls.Config{NextProtos: []string{"h2"}}
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": peer.serveConnection}
	server.StartTLS()
	t.Cleanup(server.Close)
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	writeFixture(t, caFile,
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))

	agent := startRelayAgent(t, config.Entry{URL: server.URL, CAFile: caFile})
	response := agent.CallTool("charge", `{}`)
	if count := peer.callCount.Load(); count != 1 {
		t.Fatalf("the server received the call %d times, expected 1", count)
	}
	requireFields(t, response, resultOutcomePath, "unknown")
	requireFields(t, agent.CallTool("charge", `{}`), "result.content", "[]")
}
