package upstream

import (
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/mcp/wire"
)

func TestRequestSendsTheHeadersOfTheAcquiredRun(t *testing.T) {
	t.Parallel()
	command := config.HeadersCommand{Script: "unused"}
	conn := connectToHandler(t, config.Entry{HeadersCommand: command}, func(e exchange) {
		if actual := e.request.Header.Get("X-Key"); e.method == wire.CallTool && actual != "acquired" {
			t.Errorf(`X-Key is %q, expected "acquired"`, actual)
		}
		e.sendDefault()
	})
	acquired := &headersRun{command: command, done: make(chan struct{})}
	acquired.headers = map[string]string{"X-Key": "acquired"}
	close(acquired.done)
	conn.headers.current = acquired
	conn.headers.recent = []*headersRun{acquired, {headers: map[string]string{"X-Key": "concurrent"}}}
	assertCallSucceeds(t, conn)
}
