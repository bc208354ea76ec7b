package upstream

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"mcp-connect/internal/mcp/wire"
)

func TestLocalTasksAreBoundedByCountAndTTL(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var store localTaskStore
		for index := range maxCachedTaskCount + 1 {
			store.addTask(wire.NewObject("taskId", wire.EncodeString(strconv.Itoa(index))))
			store.findTask("0")
		}
		if store.findTask("0") == nil || store.findTask("1") != nil || store.findTask("2") == nil {
			t.Error("expected the eviction of only the least recently used task, 1")
		}
		time.Sleep(localTaskTTL)
		synctest.Wait()
		if store.findTask("0") != nil {
			t.Error("task 0 exists after localTaskTTL")
		}
	})
}

func TestEvictedTaskRelayRejectsItsPendingRequest(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newScriptedSession(nil)
		relay := s.getInputRelay("abandoned")
		var response *wire.Message
		go func() { response, _ = relay.HandleRequest(t.Context(), &wire.Message{Method: "elicitation/create"}) }()
		synctest.Wait()
		for index := range maxCachedTaskCount {
			s.getInputRelay(strconv.Itoa(index))
		}
		synctest.Wait()
		if response == nil || response.Error == nil {
			t.Errorf("response %v, expected an error response", response)
		}
		if relayCount := len(s.tasks.relays.entries); relayCount != maxCachedTaskCount {
			t.Errorf("%d relays, expected %d", relayCount, maxCachedTaskCount)
		}
	})
}
