//go:build unix

package e2e

import (
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// recordingServer is a shell script that saves its environment and arguments, and has no tools.
const recordingServer = `export -p > "$HOME/environment"; echo "$@" > "$HOME/arguments"
read line; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}}'
read line; read line; echo '{"jsonrpc":"2.0","id":2,"result":{"tools":[]}}'; read line`

// addRecordingServer runs `add s` with flags, for a recordingServer with args.
func addRecordingServer(t *testing.T, home *harness.Home, flags []string, args ...string) harness.Result {
	t.Helper()
	script := filepath.Join(home.Dir, "server.sh")
	writeFixture(t, script, recordingServer)
	argv := append([]string{"mcp-connect", "add", "s"}, flags...)
	return home.RunCommand(append(append(argv, "--", "/bin/sh", script), args...)...)
}

// startRecordingServer returns the environment and the arguments that the server s receives.
func startRecordingServer(t *testing.T, home *harness.Home) (environment, arguments string) {
	t.Helper()
	home.RunCommand("mcp-connect", "tools", "s").AssertSuccess()
	files := readFileTree(t, home.Dir)
	return files[filepath.Join(home.Dir, "environment")], files[filepath.Join(home.Dir, "arguments")]
}

// assertOnlyInStore fails if the output, or a file outside the credential store, contains a value.
func assertOnlyInStore(t *testing.T, home *harness.Home, values ...string) {
	t.Helper()
	contents := readFileTree(t, home.Dir)
	contents["the output"] = home.GetAllOutput()
	for path, content := range contents {
		for _, value := range values {
			if strings.Contains(content, value) && filepath.Dir(path) != home.GetStatePath("credentials") {
				t.Errorf("%s contains %s", path, value)
			}
		}
	}
}

func TestAddMovesCredentialsToTheStore(t *testing.T) {
	t.Parallel()
	home := harness.New(t)
	flags := []string{"--store=file", "--env=GITHUB_PAT=pat-canary", "--env=DATABASE_URL=postgres://me:dsn-canary@db/x"}
	assertContains(t, addRecordingServer(t, home, flags, "--api-key", "arg-canary").AssertSuccess().Stderr, "`ps`")
	assertContains(t, addRecordingServer(t, home, flags, "--api-key", "arg-canary").AssertSuccess().Stdout, "already")
	addRecordingServer(t, home, flags, "--api-key", "other-canary").AssertExitCode(2)
	assertSequence(t, "secrets",
		strings.Fields(home.RunCommand("mcp-connect", "secret", "list").AssertSuccess().Stdout),
		"s-DATABASE_URL", "s-GITHUB_PAT", "s-api-key")
	assertOnlyInStore(t, home, "-canary")

	environment, arguments := startRecordingServer(t, home)
	assertContains(t, environment, "pat-canary")
	assertContains(t, environment, "postgres://me:dsn-canary@db/x")
	if arguments != "--api-key arg-canary\n" {
		t.Errorf("the server received the arguments %q", arguments)
	}
}

func TestAddWithoutKeyring(t *testing.T) {
	t.Parallel()
	home := harness.New(t)
	if runtime.GOOS != "linux" {
		t.Skip("only the Linux keyring can be made unavailable")
	}
	failure := addRecordingServer(t, home, []string{"--json", "--env=TOKEN=canary"}).ParseStderr()
	assertFields(t, failure, "code=CREDENTIAL_UNAVAILABLE")
	assertContains(t, failure.GetString("action"), "--store file")
	if _, err := os.Stat(home.GetStatePath("config.json")); err == nil {
		t.Error("the failed add created the config")
	}
	addRecordingServer(t, home, []string{"--env=MAX_TOKENS=4096"}, "--sort-key", "name").AssertSuccess()
}

func TestLocalServerInheritsNoOwnCredentialOrNpxVariable(t *testing.T) {
	t.Parallel()
	home := harness.New(t).
		WithEnv("SHILIU_AI_API_KEY=canary", "MCP_CONNECT_SECRET_K=canary", "npm_config_package=canary",
			"npm_config_call=canary", "npm_config_registry=inherited")
	addRecordingServer(t, home, nil).AssertSuccess()
	environment, _ := startRecordingServer(t, home)
	if strings.Contains(environment, "canary") || !strings.Contains(environment, "inherited") {
		t.Errorf("the server received:\n%s", environment)
	}
}

func TestInstallMovesURLKeyToTheStore(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	home := harness.New(t)
	serverURL := service.GetURL() + "?api_key=query-canary"
	writeFixture(t, filepath.Join(home.Dir, "team.json"), "{}")
	for range 2 {
		home.RunCommand("mcp-connect", "install", serverURL, "--config=team.json", "--scope=project", "--agent=cursor",
			"--store=file").AssertSuccess()
	}
	servers := home.RunCommand("mcp-connect", "list", "--config=team.json", "--json").
		AssertSuccess().ParseStdout().GetStrings("servers", "name")
	assertSequence(t, "servers", servers, "localhost")
	assertOnlyInStore(t, home, "query-canary")
}

func TestPathKeyIsInNoOutputOrJournal(t *testing.T) {
	t.Parallel()
	const key = "abcdefghijklmnopqrst"
	service := harness.StartMockServer(t, mockserver.Options{})
	home := harness.New(t).WithEnv("MCP_CONNECT_CREDENTIAL_STORE=file")
	target, err := url.Parse(service.GetURL())
	harness.AssertNoError(t, err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL, r.Out.Host = target, target.Host
	}})
	t.Cleanup(proxy.Close)
	serverURL := proxy.URL + "/s/" + key + "/mcp"

	writeFixture(t, filepath.Join(home.Dir, "in.jsonl"), `{"tool":"echo","arguments":{"text":"a"}}`)
	home.RunCommand("mcp-connect", "batch", serverURL, "in.jsonl", "--out", "out.jsonl").AssertSuccess()
	home.RunCommand("mcp-connect", "status", serverURL).AssertSuccess()
	home.RunCommand("mcp-connect", "add", "z", serverURL).AssertSuccess()
	home.RunCommand("mcp-connect", "list").AssertSuccess()
	assertOnlyInStore(t, home, key)
}

func TestPastedSecretIsStoredWhole(t *testing.T) {
	t.Parallel()
	home := harness.New(t).WithEnv("MCP_CONNECT_CREDENTIAL_STORE=file")
	addRecordingServer(t, home, nil, "${secret:K}").AssertSuccess()
	long := strings.Repeat("a", 5000)
	for keys, expected := range map[string]string{
		long + "\r":                      long,
		"one\r\ntwo\nthree\r":            "one\ntwo\nthree",
		"\x1b[200~one\rtwo\r\x1b[201~\r": "one\ntwo",
		"erased\x15typé\x7fed\r":         "typed",
	} {
		process := home.StartInTerminal("mcp-connect", "secret", "set", "K")
		process.WaitForOutput("(hidden)")
		process.WriteStdin(keys)
		process.Wait().AssertSuccess()
		if _, arguments := startRecordingServer(t, home); arguments != expected+"\n" {
			t.Errorf("the keys %.40q stored %.40q (%d bytes)", keys, arguments, len(arguments))
		}
	}
}

func TestInterruptAtHiddenPromptStoresNothing(t *testing.T) {
	t.Parallel()
	home := harness.New(t).WithEnv("MCP_CONNECT_CREDENTIAL_STORE=file")
	process := home.StartInTerminal("mcp-connect", "secret", "set", "K")
	process.WaitForOutput("(hidden)")
	process.WriteStdin("partial\x03")
	process.Wait().AssertExitCode(-1)
	assertContains(t, home.RunCommand("mcp-connect", "secret", "list").AssertSuccess().Stderr, "No secrets")
}

// 1.5.0 moved whole values, and some settings too.
func TestImportRecognizesServerFromEarlierImport(t *testing.T) {
	t.Parallel()
	home := harness.New(t).WithEnv("MCP_CONNECT_CREDENTIAL_STORE=file")
	const entry = `{"mcpServers":{"s":{"command":"srv","env":{"DB":%q}}}}`
	home.RunWithInput("pg://me:hush@db/x", "mcp-connect", "secret", "set", "s-DB").AssertSuccess()
	writeFixture(t, home.GetStatePath("config.json"), fmt.Sprintf(entry, "${secret:s-DB}"))
	writeFixture(t, filepath.Join(home.Dir, "agent.json"), fmt.Sprintf(entry, "pg://me:hush@db/x"))
	assertFields(t, home.RunCommand("mcp-connect", "import", "agent.json", "--json").AssertSuccess().ParseStdout(),
		"results.0.state=unchanged")
}
