package command

import (
	"strings"
	"testing"

	"mcp-connect/internal/config"
)

func TestEphemeralPathsAreDetected(t *testing.T) {
	t.Parallel()
	for path, expected := range map[string]bool{
		"/tmp/x/mcp-connect":                              true,
		"/home/sam/.cache/go-build/ab/cd-d/mcp-connect":   true,
		"/home/sam/.npm/_npx/0a1b/node_modules/x/bin/mcp": true,
		"/opt/homebrew/Cellar/mcp-connect/1.0/bin/mcp":    true,
		"/opt/homebrew/bin/mcp-connect":                   false,
		"/tmpfiles/mcp-connect":                           false,
		"/home/sam/go/bin/mcp-connect":                    false,
	} {
		if isEphemeralPath(path, "/tmp") != expected {
			t.Errorf("isEphemeralPath(%s): expected %v", path, expected)
		}
	}
}

func TestProjectCommandContainsOnlyPublicURL(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		entry    config.Entry
		expected string
	}{
		{config.Entry{URL: "https://a.test/v1/mcp"}, "mcp https://a.test/v1/mcp"},
		{config.Entry{URL: "http://a.test/", AllowHTTP: true}, "mcp http://a.test/ --allow-http"},
		{config.Entry{URL: "https://a.test/mcp?k=1"}, "mcp docs"},
		{config.Entry{URL: "https://a.test/${secret:K}"}, "mcp docs"},
		{config.Entry{URL: "https://a.test/6f1c2a9e-03b4-4d7e-9a51-c2d8e0f4b7a3/mcp"}, "mcp docs"},
		{config.Entry{URL: "https://a.test/", Headers: map[string]string{"X": "y"}}, "mcp docs"},
		{config.Entry{Command: "srv"}, "mcp docs"},
	} {
		actual, _, err := Builder{
			Server: config.Server{Name: "docs", Entry: test.entry},
		}.BuildProjectCommand("mcp-connect", t.TempDir())
		if err != nil || strings.Join(actual.Args, " ") != test.expected {
			t.Errorf("%+v gives %q, %v", test.entry, actual.Args, err)
		}
	}
}
