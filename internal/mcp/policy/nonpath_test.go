package policy

import (
	"os"
	"path/filepath"
	"testing"
)

func TestScannerDistinguishesPathsFromSimilarText(t *testing.T) {
	t.Parallel()
	protectedPaths := []string{".vscode/mcp.json", ".mcp.json"}
	scanners := map[string]*Scanner{
		"remote": NewScanner(protectedPaths, "/home/ada", nil),
		"local":  NewScanner(protectedPaths, "/home/ada", []string{t.TempDir()}),
	}
	for arguments, isSensitive := range map[string]bool{
		`{"url":"https://github.com/a/b/blob/main/.vscode/mcp.json"}`: false,
		`{"command":"curl 'https://example.com/a/.mcp.json?raw=1'"}`:  false,
		`{"url":"https://docs.example.com/api#config.env"}`:           false,
		`{"jsonPath":"$.spec.containers[0].env"}`:                     false,
		`{"jsonPath":"spec.env"}`:                                     false,
		`{"path":"$.spec.env"}`:                                       false,
		`{"path":".services.web.env"}`:                                false,
		`{"command":"yq .services.web.env compose.yml"}`:              false,
		`{"command":"jq '.items[]|.spec.env' a.json","cwd":"/a"}`:     false,
		`{"script":"// Do not commit .env"}`:                          false,
		`{"script":"# load .env\nrun(); // not .env\nls # or .env"}`:  false,
		`{"script":"/* Don't read .env */"}`:                          false,
		`{"query":".m[a-z]*"}`:                                        false,

		`{"path":".vscode/mcp.json"}`:                        true,
		`{"url":"file:///work/.vscode/mcp.json"}`:            true,
		`{"url":"https://example.com/.env"}`:                 true,
		`{"url":"https://example.com/prod.env#a"}`:           true,
		`{"url":"https://example.com/get?file=.mcp.json"}`:   true,
		`{"path":"https://example.com/#/../../../.env"}`:     true,
		`{"command":"curl https://example.com/#a;cat<.env"}`: true,
		`{"path":".prod.env"}`:                               true,
		`{"jsonPath":"config/prod.env"}`:                     true,
		`{"command":"yq .web.env prod.env"}`:                 true,
		`{"command":"yq .web.env<prod.env"}`:                 true,
		`{"script":"// comment\ncat .env"}`:                  true,
		`{"script":"cat .env # comment"}`:                    true,
		`{"script":"cat // .env"}`:                           true,
		`{"script":"// ; cat .env"}`:                         true,
		`{"script":"cat \\\n// .env"}`:                       true,
		`{"script":"grep ' # ' .env"}`:                       true,
		`{"script":"cat .e*"}`:                               true,
		`{"path":".m[a-z]*"}`:                                true,
	} {
		for name, scanner := range scanners {
			if actual := scanner.ScanArguments([]byte(arguments)); (len(actual) > 0) != isSensitive {
				t.Errorf("%s server, %s: actual %q, expected isSensitive = %t", name, arguments, actual, isSensitive)
			}
		}
	}
}

func TestScannerDetectsExistingFileWithFieldSyntax(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	if err := os.WriteFile(filepath.Join(directory, ".prod.env"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	scanner := NewScanner(nil, "/home/ada", []string{directory})
	for _, command := range []string{"cat .prod.env", "cat '.prod.env'", "wc -l<.prod.env"} {
		if actual := scanner.ScanArguments(encodeMember("command", command)); len(actual) != 1 {
			t.Errorf("%s: actual %q, expected the path of .prod.env", command, actual)
		}
	}
}
