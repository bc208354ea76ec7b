package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestRelayReconnectsAfterServerRestarts(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	service.Stop()
	agent := startRelayAgent(t, config.Entry{URL: service.GetURL()})
	requireFields(t, agent.CallTool("add", `{"a":1,"b":2}`), resultCodePath, "REMOTE_UNAVAILABLE", resultOutcomePath,
		"")

	for restarts := 1; restarts <= 3; restarts++ {
		harness.AssertNoError(t, service.Restart())
		// A call would be of unknown outcome if it met a connection that is just closing.
		harness.WaitUntil(t, "the server's tools", func() bool {
			return len(agent.ListTools()) == len(mockserver.ListToolNames())
		})
		requireFields(t, agent.CallTool("add", `{"a":1,"b":2}`), resultTextPath, "3")
		if runs := service.CountToolCalls("add"); runs != restarts {
			t.Fatalf("%d calls ran %d times", restarts, runs)
		}
	}
}

func TestRelayResendsARequestRefusedForAnUnknownSession(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			var session, runs, subscriptions atomic.Int32
			inSession := func(count *atomic.Int32) func(httpExchange) {
				return func(w httpExchange) {
					if w.request.Header.Get("Mcp-Session-Id") != fmt.Sprint(session.Load()) {
						w.WriteHeader(status)
						return
					}
					w.sendResult(fmt.Sprintf(`{"content":[],"count":%d}`, count.Add(1)))
				}
			}
			agent := startRelayAgent(t, startHTTPPeer(t, httpScript{
				"initialize": func(w httpExchange) {
					w.Header().Set("Mcp-Session-Id", fmt.Sprint(session.Add(1)))
					w.sendResult(scriptedInitializeResult)
				},
				"ping":                inSession(new(atomic.Int32)),
				"tools/call":          inSession(&runs),
				"resources/subscribe": inSession(&subscriptions),
			}))
			requireFields(t, agent.CallMethod("resources/subscribe", `{"uri":"a:b"}`), "result.count", "1")
			session.Add(1)
			requireFields(t, agent.CallTool("write", `{}`), "result.count", "1")
			if n := subscriptions.Load(); n != 2 {
				t.Errorf("two sessions got %d subscriptions", n)
			}
		})
	}
}

// A 400 can refer to the request rather than the session, and a new session would lose the server's state.
func TestRelayKeepsTheSessionAfterABadRequest(t *testing.T) {
	t.Parallel()
	var sessions, refusals atomic.Int32
	agent := startRelayAgent(t, startHTTPPeer(t, httpScript{
		"initialize": func(w httpExchange) {
			w.Header().Set("Mcp-Session-Id", fmt.Sprint(sessions.Add(1)))
			w.sendResult(scriptedInitializeResult)
		},
		"odd/method": func(w httpExchange) {
			refusals.Add(1)
			http.Error(w, "unsupported", http.StatusBadRequest)
		},
	}))
	requireFields(t, agent.CallMethod("odd/method", `{}`), "error.data.code", "REQUEST_REFUSED")
	requireFields(t, agent.CallTool("any", `{}`), "result.served", "true")
	if sessions.Load() != 1 || refusals.Load() != 1 {
		t.Errorf("%d sessions and %d attempts, expected 1 of each", sessions.Load(), refusals.Load())
	}
}

func TestRelayForwardsAnIndentedErrorBody(t *testing.T) {
	t.Parallel()
	entry := startHTTPPeer(t, httpScript{"tools/call": func(w httpExchange) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w,
			"{\n  \"jsonrpc\": \"2.0\",\n  \"id\": %s,\n  \"error\": {\"code\": -32602, \"message\": \"no\"}\n}\n",
			w.message.GetJSON("id"))
	}})
	entry.Timeout = config.Duration(10 * time.Second)
	requireFields(t, startRelayAgent(t, entry).CallTool("any", `{}`), "error", `{"code":-32602,"message":"no"}`)
}

func TestRelayNeverRepeatsACallWhoseResponseWasLost(t *testing.T) {
	t.Parallel()
	for name, opts := range map[string]mockserver.Options{
		"stream": {}, "json": {JSONResponse: true}, "stateless": {Stateless: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			service := harness.StartMockServer(t, opts)
			agent := startRelayAgent(t, config.Entry{URL: service.GetURL()})
			service.DropResponses("tools/call", 1)
			requireFields(t, agent.CallTool("add", `{"a":1,"b":2}`), "result.isError", "true", resultOutcomePath,
				"unknown")
			requireFields(t, agent.CallTool("echo", `{"text":"on"}`), resultTextPath, "on")
			if runs := service.CountToolCalls("add"); runs != 1 {
				t.Errorf("the call ran %d times", runs)
			}
		})
	}
}

func TestRelayResumesAnInterruptedStream(t *testing.T) {
	t.Parallel()
	const retry = 600 * time.Millisecond // longer than the bridge's first backoff delay
	type interruption struct {
		call harness.JSON
		at   time.Time
	}
	interruptions := make(chan interruption, 2)
	agent := startRelayAgent(t, startHTTPPeer(t, httpScript{
		"tools/call": func(w httpExchange) {
			interruptions <- interruption{w.message, time.Now()}
			w.writeStream("retry: %d\nid: 7\ndata: %s\n\nid: 8\ndata: {\"jsonr", retry.Milliseconds(),
				formatLogNotification("before"))
		},
		"GET": func(w httpExchange) {
			if w.request.Header.Get("Last-Event-Id") != "7" {
				w.WriteHeader(http.StatusMethodNotAllowed)
				return
			}
			c := <-interruptions
			w.writeStream("id: 8\ndata: %s\n\n",
				formatResultResponse(c.call, fmt.Sprintf(`{"content":[],"waited":%t}`, time.Since(c.at) >= retry)))
		},
	}))
	requireFields(t, agent.CallTool("write", `{}`), "result.waited", "true")
	if messages := agent.DrainMessages("notifications/message"); len(messages) != 1 || len(interruptions) != 0 {
		t.Errorf("got the notifications %s and %d repeated calls, expected 1 and 0", messages, len(interruptions))
	}
}

func TestRelayFailsACallWhoseStreamCannotBeResumed(t *testing.T) {
	t.Parallel()
	agent := startRelayAgent(t,
		startHTTPPeer(t, httpScript{"tools/call": func(w httpExchange) { w.writeStream("id: 1\ndata:\n\n") }}))
	requireFields(t, agent.CallTool("write", `{}`), resultCodePath, "REMOTE_UNAVAILABLE", resultOutcomePath, "unknown")
}

func TestRelayCallsDespiteAStalledGETStream(t *testing.T) {
	t.Parallel()
	agent := startRelayAgent(t, startHTTPPeer(t, httpScript{"GET": httpExchange.waitForDisconnect}))
	requireFields(t, agent.CallTool("any", `{}`), "result.served", "true")
}

func TestRelayReopensTheGETStreamUntil405(t *testing.T) {
	t.Parallel()
	var opened atomic.Int32
	agent := startRelayAgent(t, startHTTPPeer(t, httpScript{"GET": func(w httpExchange) {
		if opened.Add(1) > 2 {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		w.writeStream(":\r\n\r\nevent: ping\ndata:\n\nevent: ping\ndata: tick\n\nid: a\ndata: %s\n\n",
			formatLogNotification("after "+w.request.Header.Get("Last-Event-Id")))
	}}))
	requireFields(t, agent.WaitForMessage("notifications/message"), "params.data", "after ")
	requireFields(t, agent.WaitForMessage("notifications/message"), "params.data", "after a")
	harness.WaitUntil(t, "the third GET", func() bool { return opened.Load() == 3 })
	time.Sleep(1600 * time.Millisecond) // longer than the maximum backoff delay before a fourth GET
	requireFields(t, agent.CallTool("any", `{}`), "result.served", "true")
	if count := opened.Load(); count != 3 {
		t.Errorf("%d GETs, although the third got 405", count)
	}
}

func TestRelayEndsItsSessionAtExit(t *testing.T) {
	t.Parallel()
	ended := make(chan string, 1)
	agent := startRelayAgent(t, startHTTPPeer(t,
		httpScript{"DELETE": func(w httpExchange) { ended <- w.request.Header.Get("Mcp-Session-Id") }}))
	agent.ListTools()
	agent.Wait().AssertSuccess()
	if id := receiveWithTimeout(t, ended, "the DELETE"); id != "one" {
		t.Errorf("ended the session %q", id)
	}
}
