package config

import (
	"strings"
	"testing"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/platform/environ"
)

var testPreset = &Preset{Name: "acme", URL: "https://acme.test/mcp", AuthURL: "https://acme.test/auth"}

const (
	oneServerConfig   = `{"docs": {"url": "https://docs.test/mcp"}}`
	multiServerConfig = `{"work": {"url": "https://two.test/mcp"}, "home": {"url": "https://two.test/mcp"},
		"fs": {"command": "npx"}}`
	defaultServerConfig = `{"default": "b", "a": {"command": "x"}, "b": {"command": "y"}}`
	loopbackURL         = "http://127.0.0.1:8/mcp"
)

func TestSelectServerResolvesSelector(t *testing.T) {
	for _, testCase := range []struct {
		file     string
		sel      Selector
		expected string // name, address and traits
	}{
		{"", Selector{}, "acme https://acme.test/mcp preset implicit"},
		{"", Selector{Server: "acme"}, "acme https://acme.test/mcp preset"},
		{`{"default": "acme"}`, Selector{}, "acme https://acme.test/mcp preset"},
		{oneServerConfig, Selector{}, "docs https://docs.test/mcp"},
		{defaultServerConfig, Selector{}, "b y"},
		{defaultServerConfig, Selector{Server: "a"}, "a x"},
		{oneServerConfig, Selector{Server: "https://DOCS.test:443/mcp/"}, "docs https://docs.test/mcp"},
		{oneServerConfig, Selector{Server: "https://docs.test/other?key=1"}, "docs-2 https://docs.test/other"},
		{oneServerConfig, Selector{Server: "https://acme.test/mcp/"}, "acme https://acme.test/mcp preset"},
		{oneServerConfig, Selector{Server: "https://acme.test/other"}, "acme-2 https://acme.test/other"},
		{"", Selector{URL: "https://acme.test/mcp/"}, "acme https://acme.test/mcp preset implicit"},
		{"", Selector{URL: loopbackURL, AllowLocalhost: true}, "acme " + loopbackURL + " preset implicit"},
		{"", Selector{URL: loopbackURL}, "localhost " + loopbackURL},
		{oneServerConfig, Selector{URL: loopbackURL, AllowLocalhost: true}, "localhost " + loopbackURL},
		{multiServerConfig, Selector{URL: "http://far.test", AllowHTTP: true}, "far http://far.test"},
		{
			multiServerConfig, Selector{URL: loopbackURL, AuthURL: loopbackURL, AllowLocalhost: true},
			"acme " + loopbackURL + " preset",
		},
		{
			`{"a": {"url": "http://far.test", "allowHttp": true}, "b": {"type": "ws", "url": "x"}}`,
			Selector{Server: "a"}, "a http://far.test",
		},
	} {
		f := loadConfig(t, testCase.file)
		s, err := f.SelectServer(environ.ReadProcess(), testCase.sel, testPreset)
		actual := s.Name + " " + s.GetDisplayAddress()
		if s.Preset != nil {
			actual += " preset"
		}
		if s.IsImplicit {
			actual += " implicit"
		}
		if err != nil || actual != testCase.expected {
			t.Errorf("%+v: actual %q, %v; expected %q", testCase.sel, actual, err, testCase.expected)
		}

		f.Default, f.Servers["later"] = "later", Entry{Command: "z"}
		again, err := f.SelectServer(environ.ReadProcess(), s.Selector, testPreset)
		if err != nil || again.GetAccountKey() != s.GetAccountKey() {
			t.Errorf("%+v: its selector resolves to %+v, %v", testCase.sel, again, err)
		}
	}
}

func TestSelectServerRejectsInvalidArguments(t *testing.T) {
	for _, testCase := range []struct {
		file     string
		sel      Selector
		expected string
	}{
		{multiServerConfig, Selector{}, "fs, home, work"},
		{multiServerConfig, Selector{Server: "https://two.test/mcp"}, "home, work"},
		{oneServerConfig, Selector{Server: "docs", URL: "https://other.test"}, "--url"},
		{oneServerConfig, Selector{Server: "docs", AuthURL: testPreset.AuthURL}, "--auth-url"},
		{"", Selector{Server: "acme", URL: loopbackURL}, "--allow-localhost"},
		{"", Selector{URL: "https://other.test/hunter2", AllowLocalhost: true}, "accepts only"},
		{"", Selector{Server: "acme", URL: "http://acme.test/mcp", AllowHTTP: true}, "accepts only"},
		{"", Selector{AuthURL: "https://other.test", AllowLocalhost: true}, "--auth-url"},
		{"", Selector{URL: "http://u:hunter2@localhost", AllowLocalhost: true}, "password"},
		{"", Selector{Server: "http://far.test/?hunter2"}, "--allow-http"},
		{"", Selector{Server: "http://localhost.far.test"}, "--allow-http"},
		{"", Selector{Server: "https://far.test/#hunter2"}, "fragment"},
		{"", Selector{Server: "ftp://far.test"}, "not a valid"},
		{oneServerConfig, Selector{URL: "docs"}, "not a valid"},
		{`{"acme": {"command": "x"}}`, Selector{}, "built-in"},
		{`{"../a": {"command": "x"}}`, Selector{}, "letters"},
	} {
		_, err := loadConfig(t, testCase.file).SelectServer(environ.ReadProcess(), testCase.sel, testPreset)
		assertError(t, err, apperror.ConfigInvalid, testCase.expected)
	}
	for _, name := range []string{"nope", "far.test/?hunter2"} {
		_, err := loadConfig(t, oneServerConfig).SelectServer(environ.ReadProcess(), Selector{Server: name}, testPreset)
		assertError(t, err, apperror.ServerNotFound, "docs, acme")
	}
	_, err := loadConfig(t, "").SelectServer(environ.ReadProcess(), Selector{}, nil)
	assertError(t, err, apperror.ServerNotFound, "none is configured")
	_, err = loadConfig(t, `{"default": "gone"}`).SelectServer(environ.ReadProcess(), Selector{}, testPreset)
	assertError(t, err, apperror.ServerNotFound, `gone, the "default" in`)
}

func TestSelectServerRejectsInvalidEntries(t *testing.T) {
	t.Setenv("TWO_LINES", secretValue+"\r\nX: y")
	t.Setenv("PLAIN", "http://far.test")
	for entry, expected := range map[string]string{
		``:                                    "exactly one",
		`"url": "https://a", "command": "c"`:  "exactly one",
		`"url": "https://a", "type": "stdio"`: "does not match",
		`"url": "https://a", "auth": {"grant": "hunter2"}`: "auth.grant",
		`"url": "${PLAIN}"`:                                    "--allow-http",
		`"url": "https://${secret:HOST}/mcp"`:                  "path or query",
		`"url": "https://a", "headers": {"A": "${MCP_UNSET}"}`: "MCP_UNSET is not set",
		`"url": "https://a", "headers": {"A": "${TWO_LINES}"}`: "line break",
		`"url": "https://a", "headers": {"A: hunter2": ""}`:    "not valid",
		`"url": "https://a", "headers": {"A": "1", "a": "2"}`:  "twice",
		`"url": "https://a", "headers": {"A": "${hunter2"}`:    `"headers.A" has a malformed`,
		`"command": "${secret:K}"`:                             `"command" cannot contain a secret`,
		`"command": "c", "env": {"A=hunter2": ""}`:             "not valid",
	} {
		_, err := loadConfig(t, `{"mcpServers": {"a": {`+entry+`}}}`).
			SelectServer(environ.ReadProcess(), Selector{}, testPreset)
		assertError(t, err, apperror.ConfigInvalid, expected)
	}
	_, err := loadConfig(t, `{"a": {"type": "websocket", "url": "wss://a"}}`).
		SelectServer(environ.ReadProcess(), Selector{}, testPreset)
	assertError(t, err, apperror.UnsupportedTransport, "http, sse or stdio")
}

func TestDeriveServerName(t *testing.T) {
	for url, expected := range map[string]string{
		"https://mcp.Example.com/x": "example", "https://api.example.co.uk": "example",
		"http://intranet:80": "intranet",
		"http://127.0.0.1:1": "localhost", "http://[::1]": "localhost", "http://10.0.0.7": "10-0-0-7",
		"https://例子.cn": "server", "%": "server", "https://" + strings.Repeat("a", 63): strings.Repeat("a", 40),
	} {
		if actual := deriveServerName(url); actual != expected || ValidateServerName(actual) != nil {
			t.Errorf("nameFor(%s) = %q, expected %q", url, actual, expected)
		}
	}
}
