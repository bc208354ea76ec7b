package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRemoteArguments(t *testing.T) {
	t.Parallel()
	for arguments, expected := range map[string]string{
		`{"path":"prod.env"}`:                               "prod.env",
		`{"x":"deploy/prod.env"}`:                           "deploy/prod.env",
		`{"x":[".dev.vars",".vault-token",".my.cnf"]}`:      ".dev.vars,.my.cnf,.vault-token",
		`{"x":["~/.claude.json","~/.mcp-auth/a"]}`:          "~/.claude.json,~/.mcp-auth/a",
		`{"x":".claude/.credentials.json"}`:                 ".claude/.credentials.json",
		`{"x":[".codex/auth.json","a.p8","a.tfstate"]}`:     ".codex/auth.json,a.p8,a.tfstate",
		`{"script":"cat .env"}`:                             ".env",
		`{"commandLine":"cat .env"}`:                        ".env",
		`{"file":"server.key"}`:                             "server.key",
		`{"command":"cat server.key"}`:                      "server.key",
		`{"command":"cat .e*"}`:                             ".e*",
		`{"x":["/etc/pass*","~/.ss?/config"]}`:              "/etc/pass*,~/.ss?/config",
		`{"directory":"/etc","name":"passwd"}`:              "/etc/passwd",
		`{"command":"cat config.json","cwd":"~/.docker"}`:   "~/.docker/config.json",
		`{"cwd":"/other","file":".env"}`:                    ".env,/other/.env",
		`{"text":"issue.key","fields":"a.key,config.env"}`:  "",
		`{"project.key":1,"dir":"/a","sort":"project.key"}`: "",
		`{"script":"return event.key + process.env"}`:       "",
		`{"script":"rows.map(r => r.key).join('/')"}`:       "",
		`{"script":"open('tls/a.key')"}`:                    "open('tls/a.key')",
		`{"paths":[".example.env","dev.sample.env"]}`:       "",
		`{"path":"example.prod.env"}`:                       "example.prod.env",
		`{"transcript":"never commit .env again"}`:          "",
		`{"paths":["example.env",".dev.vars.example"]}`:     "",
		`{"pattern":["*",".*","**/*.json","app*","/*/*"]}`:  "",
	} {
		if actual := strings.Join(newRemoteScanner().ScanArguments([]byte(arguments)), ","); actual != expected {
			t.Errorf("%s: actual %q, expected %q", arguments, actual, expected)
		}
	}
}

func TestLocalArguments(t *testing.T) {
	t.Parallel()
	root := resolvePath(t.TempDir())
	for _, name := range []string{"server.key", ".env", ".mcp.json", "main.go", "other/prod.env", "other/.env"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	scanner := NewScanner([]string{".mcp.json"}, "/home/ada", []string{root})
	for arguments, expected := range map[string]string{
		`{"x":"server.key"}`:                  "server.key",
		`{"x":".mcp.json"}`:                   ".mcp.json",
		`{"command":"cat serv*"}`:             "server.key",
		`{"command":"cat .*"}`:                ".env,.mcp.json",
		`{"root":"other","x":"prod.env"}`:     "other/prod.env",
		`{"cwd":"other","command":"cat pr*"}`: "other/prod.env",
		`{"cwd":"other","file":".env"}`:       ".env,other/.env",
		`{"x":"issue.key"}`:                   "",
		`{"command":"wc * *.go *.json"}`:      "",
	} {
		actual := strings.Join(scanner.ScanArguments([]byte(arguments)), ",")
		if actual = strings.ReplaceAll(actual, filepath.ToSlash(root)+"/", ""); actual != expected {
			t.Errorf("%s: actual %q, expected %q", arguments, actual, expected)
		}
	}
}
