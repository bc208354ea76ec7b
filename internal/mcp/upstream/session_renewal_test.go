package upstream

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/mcp/wire"
)

func TestToolErrorThatMentionsASessionIsNotResent(t *testing.T) {
	t.Parallel()
	var callCount atomic.Int32
	response, err := callTestTool(t, connectToHandler(t, config.Entry{}, func(e exchange) {
		if e.method != wire.CallTool {
			e.sendDefault()
			return
		}
		callCount.Add(1)
		e.WriteHeader(http.StatusNotFound)
		fmt.Fprintf(e, `{"id":%s,"error":{"code":-32000,"message":"no such browser session"}}`, e.id)
	}))
	if callCount.Load() != 1 || err != nil || response.Error == nil {
		t.Errorf("%d calls, response %v, error %v; expected 1 call and its error response",
			callCount.Load(), response, err)
	}
}

func TestBadRequestIsResentOnlyIfThePingIsRejectedAsAnUnknownSession(t *testing.T) {
	t.Parallel()
	for name, testCase := range map[string]struct {
		handlePing        func(exchange)
		expectedCallCount int32
	}{
		"unknown session": {func(e exchange) { e.sendError(http.StatusBadRequest, -32000, "unknown session") }, 2},
		"HTTP 503":        {func(e exchange) { e.WriteHeader(http.StatusServiceUnavailable) }, 1},
		"unknown method":  {func(e exchange) { e.sendError(http.StatusOK, -32601, "unknown method") }, 1},
		"disconnect":      {func(exchange) { panic(http.ErrAbortHandler) }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var callCount atomic.Int32
			_, err := callTestTool(t, connectToHandler(t, config.Entry{}, func(e exchange) {
				switch e.method {
				case wire.CallTool:
					callCount.Add(1)
					e.sendError(http.StatusBadRequest, -32000, "no such browser session")
				case wire.Ping:
					testCase.handlePing(e)
				default:
					e.sendDefault()
				}
			}))
			if callCount.Load() != testCase.expectedCallCount {
				t.Errorf("%d calls and error %v, expected %d calls", callCount.Load(), err, testCase.expectedCallCount)
			}
		})
	}
}

func TestBadRequestIsNotResentIfAModernServerAcceptsDiscover(t *testing.T) {
	t.Parallel()
	var callCount atomic.Int32
	_, err := callTestTool(t, connectToHandler(t, config.Entry{}, func(e exchange) {
		switch e.method {
		case wire.Discover:
			e.sendBody(http.StatusOK, "application/json", fmt.Sprintf(
				`{"id":%s,"result":{"supportedVersions":[%q],"capabilities":{}}}`, e.id, wire.ModernVersion))
			return
		case wire.CallTool:
			callCount.Add(1)
		}
		e.WriteHeader(http.StatusBadRequest)
	}))
	if callCount.Load() != 1 || err == nil {
		t.Errorf("%d calls and error %v, expected 1 call and an error", callCount.Load(), err)
	}
}
