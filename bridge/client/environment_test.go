package client_test

import (
	"testing"

	"mcp-connect/bridge/client"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestConnectUsesVariablesSetAfterNew(t *testing.T) {
	c := newClient(t, client.Options{Config: writeConfig(t, `{"docs": {"url": "${DOCS_URL}"}}`)})
	t.Setenv("DOCS_URL", harness.StartMockServer(t, mockserver.Options{}).GetURL())
	_, err := c.Connect(t.Context(), "docs")
	harness.AssertNoError(t, err)
}
