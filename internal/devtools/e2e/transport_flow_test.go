package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestRelayTimesOutOnlyWithoutProgress(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	agent := startRelayAgent(t, config.Entry{
		URL: service.GetURL(), Timeout: config.Duration(time.Second), MaxTimeout: config.Duration(3 * time.Second),
	})
	slow := func(steps int, meta string) string {
		return agent.SendRequest("tools/call",
			fmt.Sprintf(`{"name":"slow","arguments":{"steps":%d,"ms":100},"_meta":{%s}}`, steps, meta))
	}
	silent := slow(999, "")
	reporting := slow(13, `"progressToken":"a"`)
	endless := slow(999, `"progressToken":"b"`)
	requireFields(t, agent.WaitForResponse(silent), "result.structuredContent.message",
		"no response or progress for 1s", resultOutcomePath, "unknown")
	requireFields(t, agent.WaitForResponse(reporting), resultTextPath, "done")
	requireFields(t, agent.WaitForResponse(endless), "result.structuredContent.message",
		"no response after 3s in total", resultCodePath, "REQUEST_TIMEOUT")
}

func TestRelaySlowCallDoesNotBlockOthers(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{JSONResponse: true})
	agent := startRelayAgent(t, config.Entry{URL: service.GetURL()})
	service.BlockRequests("tools/call", 1)
	slow := agent.SendRequest("tools/call", `{"name":"echo","arguments":{"text":"slow"}}`)
	harness.WaitUntil(t, "the slow call", func() bool { return service.CountRequests("tools/call") == 1 })
	requireFields(t, agent.CallTool("echo", `{"text":"quick"}`), resultTextPath, "quick")
	service.ClearFaults()
	requireFields(t, agent.WaitForResponse(slow), resultTextPath, "slow")
}

// The interleaved tools/list requests bypass the queue, which must not reorder the other messages.
func TestRelayKeepsTheOrderToALocalServer(t *testing.T) {
	t.Parallel()
	agent, server := startScriptedStdio(t)
	const count = 200
	for n := range count {
		params := fmt.Sprintf(`{"name":"any","n":%d}`, n)
		switch n % 3 {
		case 0:
			agent.SendNotification("x/note", params)
		case 1:
			agent.SendRequest("tools/list", `{}`)
			fallthrough
		default:
			agent.SendRequest("tools/call", params)
		}
	}
	agent.CallMethod("ping", `{}`) // all are waiting for the handshake now
	for n := range count {
		requireFields(t, server.readNextAfterHandshake(), "params.n", strconv.Itoa(n))
	}
}

func TestRelayAppliesBackpressure(t *testing.T) {
	t.Parallel()
	const count, maxBuffered = 64, 48 // MiB; the limit includes the socket buffers
	payload := strings.Repeat("x", 1<<20)

	// checkBackpressure requests count messages, and reads them only after the server has stalled.
	checkBackpressure := func(t *testing.T, entry config.Entry, calls int, written *atomic.Int32, serve func()) {
		bridge := newRelayHome(t, entry).NewCommand(relayCommand...)
		stdin, err := bridge.StdinPipe()
		harness.AssertNoError(t, err)
		stdout, err := bridge.StdoutPipe()
		harness.AssertNoError(t, err)
		harness.AssertNoError(t, bridge.Start())
		watchdog := time.AfterFunc(harness.WaitTimeout, func() { _ = bridge.Process.Kill() })
		defer func() { watchdog.Reset(0); _ = bridge.Wait() }()
		for id := range calls {
			fmt.Fprintf(stdin, `{"jsonrpc":"2.0","id":%d,"method":"x/flood"}`+"\n", id)
		}
		serve()

		harness.WaitUntil(t, "the first message", func() bool { return written.Load() > 0 })
		for before := int32(0); written.Load() != before; time.Sleep(400 * time.Millisecond) {
			before = written.Load()
		}
		if n := written.Load(); n > maxBuffered {
			t.Errorf("the bridge buffered %d MiB, expected at most %d", n, maxBuffered)
		}
		lines := bufio.NewReader(stdout)
		for n := range count {
			if line, err := lines.ReadString('\n'); len(line) < len(payload) {
				t.Fatalf("message %d is %.300q (%v)", n, line, err)
			}
		}
	}

	t.Run("responses", func(t *testing.T) {
		t.Parallel()
		var written atomic.Int32
		peer := newStdioPeer(t)
		checkBackpressure(t, peer.entry, count, &written, func() {
			server := peer.acceptProcess()
			var calls []harness.JSON
			for range count {
				calls = append(calls, server.readNextAfterHandshake())
			}
			go func() {
				for _, call := range calls {
					_, _ = io.WriteString(server, formatResultResponse(call, `{"content":[],"a":"`+payload+`"}`)+"\n")
					written.Add(1)
				}
			}()
		})
	})
	t.Run("notifications", func(t *testing.T) {
		t.Parallel()
		var written atomic.Int32
		notification := formatLogNotification(payload)
		checkBackpressure(t, startHTTPPeer(t, httpScript{
			"server/discover": func(w httpExchange) { w.WriteHeader(http.StatusBadRequest) },
			"x/flood": func(w httpExchange) {
				for range count {
					w.writeStream("data: %s\n\n", notification)
					written.Add(1)
				}
			},
		}), 1, &written, func() {})
	})
}
