package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func newRemoteScanner() *Scanner {
	return NewScanner([]string{"/home/ada/state", "/data"}, "/home/ada", nil)
}

func encodeMember(name string, value any) []byte {
	encoded, _ := json.Marshal(map[string]any{name: value})
	return encoded
}

func TestScannerDetectsSensitivePaths(t *testing.T) {
	s := newRemoteScanner()
	for _, path := range []string{
		".env", "app/.env.local", ".env-production", ".env~", ".env.example.bak", ".envrc", ".git", "repo/.git/config",
		"~/.ssh/config",
		"id_rsa", "keys/id_ed25519_sk", "tls/server.pem", "tls/a.key", "/etc/passwd", "/etc/shadow-",
		"/proc/self/environ",
		"~/.aws/credentials", "~/.config/gcloud/x", "~/.kube/config", "~/.docker/config.json",
		"~/.mcp-connect/config.json", "/home/ada/state/journal.db", "~/state", "../../home/ada/state", "/data/locks",
		"../data",

		"../../etc/passwd", "/etc/x/../passwd", "/etc//./passwd", "a b/../.env", " .env\n", "/ETC/Passwd",
		".\u017fsh/config",
		"%2eenv", "%252eenv", "100%/%2Eenv", "/etc%2fpasswd", `C:\Users\Ada\.ssh\config`, `..\..\etc\passwd`, ".env.",
		".env::$DATA", ".env\x00.txt",
		"HEAD:.env", "--file=.env", "**/.env*", "/home/ada/my project/.env", "./my project/.env",
		"file:///etc/passwd", "FILE://localhost/etc/passwd", "file:///.env?/../x", "file:///.env#/../x",
		"file:///.e\tnv", "https://host/get?file=.env",
	} {
		if len(s.ScanArguments(encodeMember("x", path))) == 0 || len(s.ScanURI(path)) == 0 {
			t.Errorf("%q was not detected", path)
		}
	}
}

func TestScannerIgnoresNonSensitiveText(t *testing.T) {
	s := newRemoteScanner()
	for _, text := range []string{
		"", ".env.example", "app/.ENV.sample", ".gitignore", ".github/workflows/ci.yml", "https://host/repo.git",
		"id_rsa.pub", ".environment",
		"process.env.HOME", "/etc/hosts", "passwd", ".ssh/../notes", "data", "state", "/srv/data/a", "100%",
		"Never commit .env", "What is in /etc/passwd?", "Copy ~/.ssh/config to the new laptop",
		"/etc/passwd is not where passwords are",
		".env\nnode_modules\n", "请问，怎样配置~/.ssh/config文件？",
	} {
		if found := s.ScanArguments(encodeMember("text", text)); len(found) > 0 {
			t.Errorf("%q was detected as %q", text, found)
		}
	}
}

func TestScannerDetectsPathsAtAnyDepth(t *testing.T) {
	for arguments, expected := range map[string]string{
		`{"a":[{"b":[1,null,["x",".env"]]}]}`:              ".env",
		`{"files":{"a/.env":"text"}}`:                      "a/.env",
		`{"path":".env","path":"notes"}`:                   ".env",
		`{"path":"\u002eenv"}`:                             ".env",
		`{"Paths":["my project/.env"]}`:                    "my project/.env",
		`{"command":"cat .env | wc"}`:                      ".env",
		`{"from":"b/.env","to":"a.pem"}`:                   "a.pem,b/.env",
		`"see x/.env"`:                                     "see x/.env",
		`{"ignoreFile":".env"}`:                            ".env",
		`{"exclude":{"path":".env"}}`:                      ".env",
		`{"excludePatterns":[".git"],"x":".env"}`:          ".env",
		`{"path":".","excludePatterns":[".git","*.pem"]}`:  "",
		`{"path":".env.example","content":"copy to .env"}`: "",
	} {
		if actual := strings.Join(newRemoteScanner().ScanArguments([]byte(arguments)), ","); actual != expected {
			t.Errorf("%s: actual %q, expected %q", arguments, actual, expected)
		}
	}
}

func TestScannerFollowsSymlinksForLocalServer(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{".ssh/inner", "state", "docs"} {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for name, target := range map[string]string{
		"keys": ".ssh", "hop": "keys", "deep": ".ssh/inner", "dangling": ".env", "my notes": ".ssh", "padded ": ".ssh",
		"ours": "state", "loop": "loop", "manual": "docs",
	} {
		if err := os.Symlink(filepath.FromSlash(target), filepath.Join(root, name)); err != nil {
			t.Skipf("cannot make symbolic links here: %v", err)
		}
	}
	slashed := filepath.ToSlash(root)
	local := NewScanner([]string{filepath.Join(root, "state")}, root, []string{t.TempDir(), root})
	for text, expected := range map[string]string{
		"keys": ".ssh", "hop/new": ".ssh/new", "~/keys/a": ".ssh/a", slashed + "/keys/a": ".ssh/a",
		"%6beys/a":  ".ssh/a",
		"deep/../a": ".ssh/a", "deep/../keys": ".ssh", "dangling": ".env", "my notes": ".ssh", "padded ": ".ssh",
		"ours/config.json":                  "state/config.json",
		"file://" + slashed + "/dangling?x": ".env",
	} {
		if actual := local.ScanArguments(encodeMember("x", text)); !slices.Contains(actual, slashed+"/"+expected) {
			t.Errorf("%q resolves to %q, expected %s", text, actual, expected)
		}
	}
	actual := local.ScanArguments(encodeMember("paths", []string{"loop", "manual/a", "missing/a"}))
	if len(actual) > 0 {
		t.Errorf("non-sensitive links resolve to %q", actual)
	}
	if actual := newRemoteScanner().ScanArguments(encodeMember("path", slashed+"/keys")); len(actual) > 0 {
		t.Errorf("local links were followed for a remote server, to %q", actual)
	}
	uriPath := NewScanner(nil, root, []string{filepath.Join(root, ".ssh")})
	actual = uriPath.ScanArguments([]byte(`{"path":"new","content":"word"}`))
	if !slices.Equal(actual, []string{slashed + "/.ssh/new"}) {
		t.Errorf("a new file in a sensitive root is %q", actual)
	}
}

func TestScannerDetectsEveryEncoding(t *testing.T) {
	s := newRemoteScanner()
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "part") }
		var path strings.Builder
		path.WriteString(pick("", "/", "./", "../", "~/", "file:///", "C:/", "/a b/"))
		for i, segment := range strings.Split(pick(".env", ".git/config", ".ssh/id", "etc/passwd", "a/b.pem",
			".aws/credentials", "home/ada/state"), "/") {
			if i > 0 {
				path.WriteString(pick("/", `\`, "//", "/./", "/x/../", `\x\..\`, "%2F", "%255c", "/x/%2e%2e/"))
			}
			for _, c := range segment {
				path.WriteString(pick(string(c), strings.ToUpper(string(c)), fmt.Sprintf("%%%02x", c),
					fmt.Sprintf("%%25%02X", c)))
			}
		}
		var value any = path.String()
		for range rapid.IntRange(0, 3).Draw(t, "depth") {
			value = []any{1, map[string]any{pick("a", "path", "text", "command"): value}}
		}
		if arguments := encodeMember("x", value); len(s.ScanArguments(arguments)) == 0 {
			t.Fatalf("%s was not detected", arguments)
		}
	})
}

// A sensitive path is found after any other value, and each result can be approved.
func FuzzArguments(f *testing.F) {
	for _, seed := range []string{`{"exclude":[{}]}`, `"%2e%65nv%ff/.git"`, `[{"cmd":"a file:/.env?b"}]`, `]`} {
		f.Add(seed)
	}
	s := newRemoteScanner()
	f.Fuzz(func(t *testing.T, value string) {
		arguments := []byte(`{"a":` + value + `,"path":".env"}`)
		found := s.ScanArguments(arguments)
		if json.Valid([]byte(value)) && json.Valid(arguments) && !slices.Contains(found, ".env") {
			t.Errorf("found only %q", found)
		}
		for _, path := range found {
			if approval := (Subject{Path, path}).ToApproval(); approval.ValidatePattern() != nil {
				t.Errorf("%q cannot be approved: %v", path, approval.ValidatePattern())
			}
		}
	})
}

func TestRelativePathResolvesInEachBaseDirectory(t *testing.T) {
	a, b := resolvePath(t.TempDir()), resolvePath(t.TempDir())
	if err := errors.Join(
		os.WriteFile(filepath.Join(a, ".env"), nil, 0o600), os.WriteFile(filepath.Join(b, ".env"), nil, 0o600),
		os.Mkdir(filepath.Join(b, "sub"), 0o700), os.Symlink(filepath.Join(b, "sub"), filepath.Join(a, "link")),
	); err != nil {
		t.Fatal(err)
	}
	inA, inB := filepath.ToSlash(a)+"/.env", filepath.ToSlash(b)+"/.env"
	for _, c := range []struct {
		bases    []string
		path     string
		expected []string
	}{
		{[]string{a}, "src/../.env", []string{inA}},
		{[]string{a}, ".env.new", []string{inA + ".new"}},
		{[]string{a, b}, ".env", []string{inA, inB}},
		{[]string{a}, "link/../.env", []string{inA, inB}},
	} {
		if actual := NewScanner(nil, "/home/me", c.bases).ScanURI(c.path); !slices.Equal(actual, c.expected) {
			t.Errorf("%s from %q: actual %q, expected %q", c.path, c.bases, actual, c.expected)
		}
	}
}

func TestScannerDetectsPaddedPaths(t *testing.T) {
	for _, text := range []string{"/etc/shadow;B=", "/download?f=/etc/passwd&sig=", "/etc/passwd|", "/etc/passwd="} {
		if NewScanner(nil, "/home/me", nil).ScanURI(text+strings.Repeat("A", 2*maxPathLength)) == nil {
			t.Errorf("%s was not detected", text)
		}
	}
}
