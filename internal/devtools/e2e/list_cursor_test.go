package e2e

import (
	"fmt"
	"io"
	"sync/atomic"
	"testing"
)

func TestInvalidatedCursorRestartsTheListOnce(t *testing.T) {
	t.Parallel()
	for name, validGeneration := range map[string]int32{"second listing": 2, "third listing": 3} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var generation atomic.Int32
			home := newRelayHome(t, startHTTPPeer(t, httpScript{"tools/list": func(w httpExchange) {
				switch {
				case w.message.GetJSON("params.cursor") == "":
					w.sendResult(fmt.Sprintf(`{"tools":[{"name":"v%d"}],"nextCursor":"next"}`, generation.Add(1)))
				case generation.Load() == validGeneration:
					w.sendResult(`{"tools":[{"name":"last"}]}`)
				default:
					_, _ = io.WriteString(w, formatResponse(w.message, `,"error":{"code":-32602,"message":"expired"}`))
				}
			}}))
			result := home.RunCommand("mcp-connect", "tools", "peer", "--json")
			if validGeneration > 2 {
				assertFields(t, result.AssertExitCode(1).ParseStderr(), "code=PROTOCOL_ERROR")
				return
			}
			assertSequence(t, "tools", result.AssertSuccess().ParseStdout().GetStrings("tools", "name"), "v2", "last")
		})
	}
}
