package npx

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcp-connect/internal/config"
	"mcp-connect/internal/platform/environ"
)

func TestMain(manifest *testing.M) {
	_ = flag.Set("rapid.seed", "1") // command-line flags are parsed later and override this
	manifest.Run()
}

func parseWords(words []string, variables ...string) (Launch, bool) {
	environment := environ.Environment{Directory: os.TempDir(), Variables: variables}
	return ParseLaunch(config.Entry{Command: words[0], Args: words[1:]}, environment)
}

func writeFixtures(t *testing.T, directory string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(directory, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestParseFindsThePackages(t *testing.T) {
	for line, expected := range map[string]string{
		"npx|-y|@a/b@1|--package|theirs":                 "@a/b@1",
		"npx|--registry|http://localhost|a":              "a",
		"npx|-p|a|--package=b|run":                       "a b",
		`C:\Program Files\nodejs\NPX.CMD|a`:              "a",
		"cmd|/d|/C|npx|-y|a":                             "a",
		`cmd.exe|/c|"C:\Program Files\npx.cmd" -y a arg`: "a",
		"npm|exec|--yes|--|a|--flag":                     "a",
		"node|/lib/npx-cli.js|a":                         "a",
		"node|/lib/npm-cli.js|x|a":                       "a",
		"npx":                                            "",
		"npx|--package=":                                 "",
		"npm|start":                                      "",
		"node|server.js":                                 "",
	} {
		l, ok := parseWords(strings.Split(line, "|"))
		if actual := strings.Join(l.Packages, " "); ok != (expected != "") || ok && actual != expected {
			t.Errorf("%s: actual %q, %v; expected %q", line, actual, ok, expected)
		}
	}
}

// The expected hashes were computed in Node.js with the algorithm of npm 11.
func TestHashSpecsMatchesNpm(t *testing.T) {
	for specs, expected := range map[string]string{
		"@modelcontextprotocol/server-memory": "15b07286cbcc3329",
		"a-b A_b @z/a a.b ab":                 "047cb87b3450b735",
	} {
		if actual := hashSpecs(strings.Fields(specs)); actual != expected {
			t.Errorf("%s: actual %s, expected %s", specs, actual, expected)
		}
	}
}

func TestCacheDirectoryFollowsNpmPrecedence(t *testing.T) {
	home := t.TempDir()
	variables := []string{"HOME=" + home, "USERPROFILE=" + home, "NAME=用户 cache"}
	assertCache := func(cache string, args ...string) {
		t.Helper()
		l, _ := ParseLaunch(
			config.Entry{Command: "npx", Args: append(args, "a"), Cwd: filepath.Join(home, "project", "src")},
			environ.Environment{Variables: variables},
		)
		if actual := l.GetCacheEntry().GetCacheDirectory(); actual != filepath.Join(home, cache) {
			t.Errorf("actual %s, expected %s", actual, cache)
		}
	}
	writeFixtures(t, home, map[string]string{".npmrc": "cache=~/${NAME}", "project/package.json": "{}"})
	assertCache("用户 cache")
	writeFixtures(t, home, map[string]string{"project/.npmrc": "cache=~/of-project"})
	assertCache("of-project")
	variables = append(variables, "NPM_CONFIG_CACHE=~/of-environment")
	assertCache("of-environment")
	assertCache("project/src/of-flag", "--cache", "of-flag")
}

func TestNpmrcSyntaxVariants(t *testing.T) {
	for _, text := range []string{
		"cache=/a b", "\uFEFFcache=/a b\r\n", "\n\n  cache = /a b  \n", `cache="/a b"`, "cache='/a b'",
		"cache=/a b ; why",
		"; cache=/no\n# cache=/no\ncache=/a b", "cache=/no\ncache=/a b", "cache=/a b\n[section]\ncache=/no",
	} {
		if actual := getNpmrcValue(text, "cache"); actual != "/a b" {
			t.Errorf("%q: actual %q", text, actual)
		}
	}
}

func TestCacheEntryDependsOnlyOnPackages(t *testing.T) {
	cache := "npm_config_cache=" + t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		specs := rapid.SliceOfN(rapid.StringMatching(`(@[a-c]/)?[a-cA][a-cA._-]{0,3}(@[0-2^])?`), 1, 4).Draw(t, "specs")
		getEntry := func(start []string, specs []string) CacheEntry {
			for _, spec := range specs {
				start = append(start, "--package", spec)
			}
			l, _ := parseWords(
				slices.Concat(start, []string{"--", "run"}, rapid.SliceOf(rapid.String()).Draw(t, "args")), cache,
			)
			return l.GetCacheEntry()
		}
		npxEntry := getEntry([]string{"npx", "-y"}, specs)
		npmEntry := getEntry([]string{"npm", "exec"}, rapid.Permutation(specs).Draw(t, "shuffled"))
		if npxEntry != npmEntry {
			t.Fatalf("%s is not %s", npxEntry, npmEntry)
		}
	})
}

// Every parsed launch has an entry that a repair accepts and that the install writes to.
func FuzzParse(f *testing.F) {
	for _, line := range []string{
		"npx|-y|@a/b@1|arg",
		"npm|x|--package=a|--cache|c|--|b",
		`cmd|/c|npx "../a"`,
		"node|npx-cli.js|-p|a|-c|b",
		"npm|x|a@npm:b|--registry",
	} {
		f.Add(line)
	}
	cache := "npm_config_cache=" + f.TempDir()
	f.Fuzz(func(t *testing.T, line string) {
		l, ok := parseWords(strings.Split(line, "|"), cache)
		if !ok {
			return
		}
		if _, err := ParseCacheEntry(string(l.GetCacheEntry())); err != nil {
			t.Error(err)
		}
		for _, name := range l.ListPackageNames() {
			if !filepath.IsLocal(name) {
				t.Errorf("%q leads out of node_modules", name)
			}
		}
		install, _ := parseWords(append([]string{l.command.RunnerWords[0]}, l.buildInstallArgs()...), cache)
		if install.GetCacheEntry() != l.GetCacheEntry() {
			t.Errorf("%q fills %s, not %s", l.buildInstallArgs(), install.GetCacheEntry(), l.GetCacheEntry())
		}
	})
}

func FuzzNpmrc(f *testing.F) {
	f.Add("cache = \"a\" ; b\n[c]\n")
	f.Fuzz(func(t *testing.T, text string) {
		text = "\n" + text
		plain := getNpmrcValue(text, "cache")
		windows := getNpmrcValue("\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n"), "cache")
		if plain != windows {
			t.Errorf("%q becomes %q with a BOM and CRLF", plain, windows)
		}
	})
}

func FuzzErrorCode(f *testing.F) {
	f.Add("npm error code E404\n")
	f.Add("npm ERR! code ghp_secret\n")
	f.Fuzz(func(t *testing.T, log string) {
		if code := parseNpmErrorCode(log); strings.Trim(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") != "" {
			t.Errorf("%q was accepted", code)
		}
	})
}
