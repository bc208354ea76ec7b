package mcp

import (
	"strings"
	"testing"
)

func TestBuiltinToolNameIsTruncatedOnlyPastTheLimit(t *testing.T) {
	t.Parallel()
	for length := 1; length <= 40; length++ {
		serverName := strings.Repeat("s", length)
		prefix := "mcp__" + serverName + "__"
		for _, suffix := range []string{LoginToolSuffix, LoginPollToolSuffix, StatusToolSuffix} {
			name := FormatBuiltinToolName(serverName, suffix)
			isTruncated, isTooLong := name != serverName+suffix, len(prefix+serverName+suffix) > 64
			if len(prefix+name) > 64 || isTruncated != isTooLong || !strings.HasSuffix(name, suffix[1:]) {
				t.Errorf("a server name of %d characters gives %s", length, name)
			}
		}
	}
}
