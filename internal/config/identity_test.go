package config

import "testing"

func TestHasEndpointWithStoredPathKey(t *testing.T) {
	t.Parallel()
	entry := Entry{URL: "https://example.com/s/${secret:docs-url-key}/mcp"}
	for url, expected := range map[string]bool{
		"https://example.com/s/a1B2c3D4e5F6g7H8/mcp?x=1": true,
		"https://example.com/s/a1B2c3D4e5F6g7H8/mcp/":    true,
		"https://example.com/s/${secret:team}/mcp":       true,
		"https://example.com/s/public/mcp":               false,
		"https://example.com/s/a1B2c3D4e5F6g7H8/other":   false,
		"https://example.org/s/a1B2c3D4e5F6g7H8/mcp":     false,
	} {
		if actual := (Server{Entry: Entry{URL: url}}).HasEndpoint(entry); actual != expected {
			t.Errorf("HasEndpoint for %s: actual %t, expected %t", url, actual, expected)
		}
	}
}

func TestHasEndpointDistinguishesStoredHosts(t *testing.T) {
	t.Parallel()
	server := Server{Entry: Entry{URL: "https://${secret:first}/mcp"}}
	if server.HasEndpoint(Entry{URL: "https://${secret:second}/mcp"}) {
		t.Error("HasEndpoint is true for hosts in different secrets, expected false")
	}
}
