package upstream

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config"
	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/wire"
)

// A scriptedTransport responds to each request with the return values of buildResponse.
type scriptedTransport struct {
	transport
	buildResponse func(request *wire.Message) (*wire.Message, error)
}

func (t scriptedTransport) sendMessage(_ context.Context, message *wire.Message, pending *pendingRequest) error {
	if pending == nil {
		return nil
	}
	response, err := t.buildResponse(message)
	if err == nil {
		pending.response <- response
	}
	return err
}

func newScriptedSession(buildResponse func(*wire.Message) (*wire.Message, error)) *session {
	s := newSession(New(Options{}), config.Entry{}, ClientProfile{})
	s.isModern = true
	s.transport = scriptedTransport{buildResponse: buildResponse}
	return s
}

func parseResultResponse(result string) (*wire.Message, error) {
	object, err := wire.ParseObject([]byte(result))
	return wire.NewResultResponse(object), err
}

// An acceptingHandler accepts each elicitation, and records its ID.
type acceptingHandler struct {
	mcp.Handler
	elicitationIDs map[string]bool
}

func (h acceptingHandler) HandleRequest(_ context.Context, request *wire.Message) (*wire.Message, error) {
	h.elicitationIDs[request.Params.GetString("elicitationId")] = true
	return parseResultResponse(`{"action":"accept"}`)
}

const (
	urlInputResult = `{"resultType":"input_required","requestState":"s",` +
		`"inputRequests":{"pay":{"method":"elicitation/create","params":{"mode":"url"}}}}`
	stateOnlyResult = `{"resultType":"input_required","requestState":"s"}`
)

func TestStateOnlyRoundsArePacedUntilATimeout(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		firstResult                string
		waitTime, expectedDuration time.Duration
		expectedErr                error
	}{
		"the user finishes":       {urlInputResult, 5 * time.Minute, 5 * time.Minute, nil},
		"the user never finishes": {urlInputResult, time.Hour, totalTimeout, apperror.Timeout},
		"no URL and no progress":  {stateOnlyResult, time.Hour, idleTimeout, apperror.Timeout},
		"no state":                {`{"resultType":"input_required"}`, time.Hour, 0, apperror.ProtocolError},
	} {
		synctest.Test(t, func(t *testing.T) {
			startTime, requestCount := time.Now(), 0
			s := newScriptedSession(func(request *wire.Message) (*wire.Message, error) {
				requestCount++
				switch {
				case request.Params.Get("requestState") == nil:
					return parseResultResponse(test.firstResult)
				case time.Since(startTime) < test.waitTime:
					return parseResultResponse(stateOnlyResult)
				}
				return parseResultResponse(`{"content":[]}`)
			})
			handler := acceptingHandler{elicitationIDs: map[string]bool{}}
			call := &wire.Message{Method: wire.CallTool}
			_, err := s.callServer(t.Context(), Request{Message: call, Handler: handler})
			delay := time.Since(startTime) - test.expectedDuration
			maxRequestCount := int(test.expectedDuration/time.Second) + 1
			isPaced := delay >= 0 && delay <= maxPollInterval && requestCount <= maxRequestCount
			if !errors.Is(err, test.expectedErr) || !isPaced {
				t.Errorf("%s: %v after %v and %d requests", name, err, time.Since(startTime), requestCount)
			}
		})
	}
}

func TestEachURLElicitationHasItsOwnID(t *testing.T) {
	t.Parallel()
	s := newScriptedSession(func(*wire.Message) (*wire.Message, error) { return parseResultResponse(urlInputResult) })
	handler := acceptingHandler{elicitationIDs: map[string]bool{}}
	_, err := s.callServer(t.Context(), Request{Message: &wire.Message{Method: wire.CallTool}, Handler: handler})
	if !errors.Is(err, apperror.LimitExceeded) || len(handler.elicitationIDs) != maxRoundCount {
		t.Errorf("%v after %d distinct IDs, expected %d", err, len(handler.elicitationIDs), maxRoundCount)
	}
}

func TestListenIsRepeatedOnlyAfterATemporaryRejection(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		status, code, expectedCount int
	}{
		{429, 0, 2}, {408, 0, 2}, {503, 0, 2}, {0, -32603, 2}, {0, -32000, 2}, {429, -32600, 2},
		{403, 0, 1}, {405, 0, 1}, {403, -32000, 1}, {0, -32601, 1}, {0, -32602, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			requestCount, interruptionCount := 0, 0
			s := newScriptedSession(func(*wire.Message) (*wire.Message, error) {
				requestCount++
				if requestCount > 1 {
					return wire.NewErrorResponse(-32601, "", nil), nil
				}
				if test.code == 0 {
					return nil, newStatusError(&StatusError{Status: test.status})
				}
				response := wire.NewErrorResponse(int64(test.code), "", nil)
				response.HTTPStatus = test.status
				return response, nil
			})
			s.keepListening(t.Context(), nil, nil, func() { interruptionCount++ })
			if requestCount != test.expectedCount || interruptionCount != requestCount-1 {
				t.Errorf("%+v: %d requests and %d interruptions", test, requestCount, interruptionCount)
			}
		})
	}
}
