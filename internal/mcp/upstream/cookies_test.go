package upstream

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/mcp/wire"
)

func TestErrorsMaskCookieValues(t *testing.T) {
	t.Parallel()
	entry := config.Entry{Headers: map[string]string{"Cookie": "first=hunter2-first; second=hunter2-second"}}
	_, err := callTestTool(t, connectToHandler(t, entry, func(e exchange) {
		if e.method != wire.CallTool {
			e.Header().Add("Set-Cookie", "route=hunter2-previous; Path=/")
			e.Header().Add("Set-Cookie", "consent=true; Path=/")
			e.sendDefault()
			return
		}
		e.Header().Set("Set-Cookie", "route=hunter2-current; Path=/")
		e.WriteHeader(http.StatusConflict)
		fmt.Fprint(e, "invalid hunter2-first, hunter2-second, hunter2-previous, hunter2-current, true")
	}))
	const expected = "invalid ..., ..., ..., ..., true"
	if err == nil || !strings.HasSuffix(err.Error(), expected) {
		t.Errorf("actual %v, expected the suffix %q", err, expected)
	}
}
