package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
)

func TestUnacknowledgedNotificationsDoNotBlockLaterCalls(t *testing.T) {
	t.Parallel()
	const notificationCount = 3
	received, aborted := make(chan bool, notificationCount), make(chan bool, notificationCount)
	agent := startRelayAgent(t, startHTTPPeer(t, httpScript{"notifications/roots/list_changed": func(w httpExchange) {
		received <- true
		w.waitForDisconnect()
		aborted <- true
	}}))
	for range notificationCount {
		agent.SendNotification("notifications/roots/list_changed", `{}`)
	}
	requireFields(t, agent.CallTool("any", `{}`), "result.served", "true")
	for range notificationCount {
		receiveWithTimeout(t, received, "a notification")
	}
	if len(aborted) > 0 {
		t.Error("the call was sent only after a notification had timed out")
	}
}

func TestConcurrentCallsShareOneFailedConnectionAttempt(t *testing.T) {
	t.Parallel()
	var handshakeCount atomic.Int32
	release := make(chan struct{})
	home := newRelayHome(t, startHTTPPeer(t, httpScript{"initialize": func(w httpExchange) {
		if handshakeCount.Add(1) > 1 {
			w.waitForDisconnect()
			return
		}
		select {
		case <-release:
			w.WriteHeader(http.StatusServiceUnavailable)
		case <-w.request.Context().Done():
		}
	}}))
	agent := home.StartAgent(relayCommand...)
	agent.Initialize()
	firstID := agent.SendRequest("tools/call", `{"name":"first"}`)
	secondID := agent.SendRequest("tools/call", `{"name":"second"}`)
	harness.WaitUntil(t, "the audit record of the second call", func() bool {
		return strings.Contains(home.RunCommand("mcp-connect", "audit", "--json").AssertSuccess().Stdout, `"second"`)
	})
	close(release)
	requireFields(t, agent.WaitForResponse(firstID), resultCodePath, "REMOTE_UNAVAILABLE")
	requireFields(t, agent.WaitForResponse(secondID), resultCodePath, "REMOTE_UNAVAILABLE")
}

func TestNotificationsAndCallsReachALocalServerInOrder(t *testing.T) {
	t.Parallel()
	const pairCount = 50
	agent, server := startScriptedStdio(t)
	for index := range pairCount {
		agent.SendNotification("x/notification", fmt.Sprintf(`{"index":%d}`, index))
		agent.SendRequest("x/request", fmt.Sprintf(`{"index":%d}`, index))
	}
	for index := range pairCount {
		requireFields(t, server.readNextAfterHandshake(), "method", "x/notification", "params.index", fmt.Sprint(index))
		requireFields(t, server.readNextAfterHandshake(), "method", "x/request", "params.index", fmt.Sprint(index))
	}
}

func TestCancellationIsReadAtTheLimitOfRequestsInFlight(t *testing.T) {
	t.Parallel()
	const maxInFlight = 4096
	agent, server := startScriptedStdio(t)
	firstID := agent.SendRequest("x/pending", `{}`)
	for range maxInFlight - 1 {
		agent.SendRequest("x/pending", `{}`)
	}
	for range maxInFlight {
		server.readNextAfterHandshake()
	}
	cancelledID := agent.SendRequest("x/cancelled", `{}`)
	queuedID := agent.SendRequest("x/queued", `{}`)
	agent.SendNotification("notifications/cancelled", `{"requestId":`+cancelledID+`}`)
	agent.SendNotification("notifications/cancelled", `{"requestId":`+firstID+`}`)

	requireFields(t, server.readNextAfterHandshake(), "method", "notifications/cancelled")
	request := server.readNextAfterHandshake()
	requireFields(t, request, "method", "x/queued")
	server.sendResult(request, `{"ok":1}`)
	requireFields(t, agent.WaitForResponse(queuedID), "result.ok", "1")
}

func TestCallTimeoutDoesNotStopALocalServerThatIsStarting(t *testing.T) {
	t.Parallel()
	const timeout = 100 * time.Millisecond
	peer := newStdioPeer(t)
	peer.entry.Timeout, peer.entry.MaxTimeout = config.Duration(timeout), config.Duration(timeout)
	agent := startRelayAgent(t, peer.entry)
	server := peer.acceptProcess()
	handshake := server.readMessage()
	time.Sleep(5 * timeout) // simulates a start-up that is longer than timeout
	server.sendResult(handshake, scriptedInitializeResult)

	id := agent.SendRequest("tools/call", `{"name":"unanswered"}`)
	requireFields(t, server.readNextAfterHandshake(), "params.name", "unanswered")
	requireFields(t, agent.WaitForResponse(id), resultCodePath, "REQUEST_TIMEOUT")
}

func TestCachedListIsServedWhileTheServerIsUnresponsive(t *testing.T) {
	t.Parallel()
	unblock := make(chan struct{})
	firstRequest := make(chan struct{}, 1)
	firstRequest <- struct{}{}
	home := newRelayHome(t, startHTTPPeer(t, httpScript{"tools/list": func(w httpExchange) {
		select {
		case <-firstRequest:
			w.sendResult(`{"tools":[{"name":"cached"}]}`)
		case <-unblock:
			w.sendResult(`{"tools":[{"name":"current"}]}`)
		case <-w.request.Context().Done():
		}
	}}))
	home.RunCommand("mcp-connect", "tools", "peer").AssertSuccess()

	agent := home.StartAgent(relayCommand...)
	agent.Initialize()
	assertSequence(t, "tools", agent.ListTools(), "cached")
	close(unblock)
	agent.WaitForMessage("notifications/tools/list_changed")
	assertSequence(t, "tools", agent.ListTools(), "current")
}

func TestUncachedListOfAnUnreachableServerIsAnError(t *testing.T) {
	t.Parallel()
	var isDown atomic.Bool
	home := newRelayHome(t, startHTTPPeer(t, httpScript{
		"initialize": func(w httpExchange) {
			if isDown.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			w.sendResult(initializeResultWithAllCapabilities)
		},
		"prompts/list": func(w httpExchange) { w.sendResult(`{"prompts":[{"name":"one"}]}`) },
	}))
	home.RunCommand("mcp-connect", "tools", "peer").AssertSuccess()
	isDown.Store(true)
	agent := home.StartAgent(relayCommand...)
	agent.Initialize()
	requireFields(t, agent.CallMethod("prompts/list", `{}`), "error.data.code", "REMOTE_UNAVAILABLE")
	isDown.Store(false)
	agent.WaitForMessage("notifications/prompts/list_changed")
	requireFields(t, agent.CallMethod("prompts/list", `{}`), "result.prompts.0.name", "one")
}

const initializeResultWithAllCapabilities = `{"protocolVersion":"2025-06-18",` +
	`"serverInfo":{"name":"scripted","version":"1"},` +
	`"capabilities":{"tools":{},"prompts":{},"resources":{},"logging":{}}}`
