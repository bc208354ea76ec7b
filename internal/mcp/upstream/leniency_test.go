package upstream

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config"
	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/wire"
)

const eventStreamType = "text/event-stream"

func TestResponseFormatIsDetectedFromTheBody(t *testing.T) {
	t.Parallel()
	const notification = `{"jsonrpc":"2.0","method":"notifications/message"}`
	for name, test := range map[string]struct {
		contentType, template string
		staysOpen             bool
	}{
		"JSON as events":          {eventStreamType, "RESULT", false},
		"JSON on an open stream":  {eventStreamType, "\uFEFF\n" + notification + "\nRESULT", true},
		"events as JSON":          {"application/json", "event: message\ndata: RESULT\n\n", true},
		"events as text":          {"text/plain", ": comment\n\ndata: RESULT\n\n", false},
		"newline-delimited JSON":  {"application/json", notification + "\nRESULT\n", false},
		"events with lone CR end": {eventStreamType, "data: RESULT\r\r", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assertCallSucceeds(t, connectToToolHandler(t, func(e exchange) {
				body := strings.Replace(test.template, "RESULT", e.formatResult(), 1)
				e.sendBody(http.StatusOK, test.contentType, body)
				if test.staysOpen {
					<-e.request.Context().Done()
				}
			}))
		})
	}
}

func TestHandshakeRedirectIsFollowedOnce(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusMovedPermanently, http.StatusFound} {
		var redirectCount atomic.Int32
		assertCallSucceeds(t, connectToHandler(t, config.Entry{URL: "/mcp"}, func(e exchange) {
			if e.request.URL.Path == "/mcp/" {
				e.sendDefault()
				return
			}
			redirectCount.Add(1)
			http.Redirect(e, e.request, "/mcp/", status)
		}))
		if actual := redirectCount.Load(); actual != 1 {
			t.Errorf("HTTP %d: %d redirects, expected 1", status, actual)
		}
	}
}

func TestRedirectedCallIsNotResent(t *testing.T) {
	t.Parallel()
	var callCount atomic.Int32
	_, err := callTestTool(t, connectToToolHandler(t, func(e exchange) {
		callCount.Add(1)
		http.Redirect(e, e.request, "/result?ticket=hunter2", http.StatusFound)
	}))
	failure := apperror.FromError(err)
	if callCount.Load() != 1 || failure.Outcome != apperror.OutcomeUnknown ||
		!strings.HasSuffix(failure.Message, "/result") {
		t.Errorf("%d calls, error %+v; expected 1 call, an unknown outcome and the path", callCount.Load(), failure)
	}
}

func TestCookiesAreReturnedToTheServer(t *testing.T) {
	t.Parallel()
	assertCallSucceeds(t, connectToHandler(t, config.Entry{}, func(e exchange) {
		if e.method == wire.Initialize {
			e.Header().Set("Set-Cookie", "route=a; Path=/")
		} else if e.request.Header.Get("Cookie") != "route=a" {
			e.WriteHeader(http.StatusNotFound)
			return
		}
		e.sendDefault()
	}))
}

func TestNotFoundRenewsOnlyAnExpiredSession(t *testing.T) {
	t.Parallel()
	for isSessionExpired, expectedCount := range map[bool]int32{true: 2, false: 1} {
		var handshakeCount, callCount atomic.Int32
		_, err := callTestTool(t, connectToHandler(t, config.Entry{}, func(e exchange) {
			switch e.method {
			case wire.Initialize:
				handshakeCount.Add(1)
			case wire.CallTool:
				callCount.Add(1)
			}
			if handshakeCount.Load() == 1 && (e.method == wire.CallTool || e.method == wire.Ping && isSessionExpired) {
				e.sendError(http.StatusNotFound, codeSessionNotFound, "Not found")
			} else {
				e.sendDefault()
			}
		}))
		if err != nil || handshakeCount.Load() != expectedCount || callCount.Load() != expectedCount {
			t.Errorf("expired=%v: %d handshakes, %d calls, error %v; expected %d of each",
				isSessionExpired, handshakeCount.Load(), callCount.Load(), err, expectedCount)
		}
	}
}

func TestPollingContinuesWhileTheServerAcceptsIt(t *testing.T) {
	t.Parallel()
	var pollCount atomic.Int32
	results := make(chan string, 1)
	assertCallSucceeds(t, connectToHandler(t, config.Entry{}, func(e exchange) {
		switch {
		case e.method == wire.CallTool:
			results <- e.formatResult()
			e.sendBody(http.StatusOK, eventStreamType, "id: 1\nretry: 1\ndata:\n\n")
		case e.request.Method != http.MethodGet:
			e.sendDefault()
		case pollCount.Add(1) <= maxResumeCount:
			e.sendBody(http.StatusOK, eventStreamType, "")
		default:
			e.sendBody(http.StatusOK, eventStreamType, "data: "+<-results+"\n\n")
		}
	}))
}

func TestSSEEndpointIsFoundUnderTheProxyPrefix(t *testing.T) {
	t.Parallel()
	connect := func(postPath string) *Conn {
		results := make(chan string, 2)
		return connectToHandler(t, config.Entry{URL: "/tenant/v1/sse"}, func(e exchange) {
			switch {
			case e.request.Method == http.MethodGet:
				e.sendBody(http.StatusOK, eventStreamType, "event: endpoint\ndata: /v1/messages?id=hunter2\n\n")
				for {
					select {
					case result := <-results:
						_, _ = e.Write([]byte("data: " + result + "\n\n"))
						_ = http.NewResponseController(e.ResponseWriter).Flush()
					case <-e.request.Context().Done():
						return
					}
				}
			case e.request.URL.Path != postPath:
				e.WriteHeader(http.StatusNotFound)
			case e.id != nil:
				results <- e.formatResult()
			}
		})
	}
	assertCallSucceeds(t, connect("/tenant/v1/messages"))
	const expected = "/v1/messages, which responds with HTTP 404"
	if _, err := callTestTool(t, connect("/other")); err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("actual %v, expected %q", err, expected)
	}
}

// A blockedPeer is a server that reads nothing, and a client that never responds.
type blockedPeer struct{ mcp.Handler }

func (blockedPeer) sendMessage(ctx context.Context, _ *wire.Message, _ *pendingRequest) error {
	<-ctx.Done()
	return ctx.Err()
}

func (blockedPeer) Close() {}

func (blockedPeer) HandleRequest(ctx context.Context, _ *wire.Message) (*wire.Message, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestServerRequestsOccupyBoundedMemory(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		conn := New(Options{Handler: blockedPeer{}})
		s := newSession(conn, config.Entry{}, ClientProfile{})
		s.transport = blockedPeer{}
		defer s.Close()
		for range 2 * maxServerRequestCount {
			s.dispatchInput([]byte(`{"id":1,"method":"custom/request"}`), nil)
			synctest.Wait()
		}
		const idSize = 1 << 20
		ping := []byte(`{"id":"` + strings.Repeat("x", idSize) + `","method":"ping"}`)
		for range 2 * maxQueuedResponseSize / idSize {
			s.dispatchInput(ping, nil)
		}
		synctest.Wait()
		if actual := conn.serverRequestCount.Load(); actual != maxServerRequestCount {
			t.Errorf("%d requests are in flight, expected %d", actual, maxServerRequestCount)
		}
		if q := &s.responseQueue; q.senderCount != maxResponseSenders || q.size > maxQueuedResponseSize+2*idSize {
			t.Errorf("%d senders and %d queued bytes exceed the limits", q.senderCount, q.size)
		}
	})
}
