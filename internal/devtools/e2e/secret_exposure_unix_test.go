//go:build unix

package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"mcp-connect/internal/agents"
	"mcp-connect/internal/auth/credentials"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestServerStderrMasksStoredAndInheritedCredentials(t *testing.T) {
	t.Parallel()
	home := harness.New(t).WithEnv(credentials.StoreVariable+"=file", "OTHER_API_KEY=inherited-value")
	home.RunWithInput("stored-value", "mcp-connect", "secret", "set", "greeting").AssertSuccess()
	home.WriteConfig(map[string]config.Entry{"local": {
		Command: "/bin/sh", Args: []string{"-c", `printf %s "[$GREETING] [$OTHER_API_KEY] stored" >&2`},
		Env: map[string]string{"GREETING": "${secret:greeting}"},
	}})
	assertContains(t, home.RunCommand("mcp-connect", "tools", "--server-stderr").AssertExitCode(3).Stderr,
		"[...] [...] stored")
}

func TestUninstallRemovesAnEntryWhoseURLHoldsAKey(t *testing.T) {
	user := newInstallFixture(t)
	const key = "83920174650918273645"
	const serverURL = "http://127.0.0.1:1/" + key + "/mcp"
	user.WriteConfig(map[string]config.Entry{"demo": {URL: serverURL}})
	path := user.getAgentFile("cursor", agents.ProjectScope).Path
	entries := `{"mcpServers": {"demo": {"command": "mcp-connect", "args": ["mcp", "` + serverURL + `"]}}}`
	args := []string{"uninstall", "demo", "--agent", "cursor", "--scope", "project"}

	writeFixture(t, path, strings.Replace(entries, key, "19283746501928374650", 1))
	user.runJSON(args...)
	assertContains(t, readFile(t, path), "demo")

	writeFixture(t, path, entries)
	assertActions(t, user.runJSON(args...).AssertSuccess(), "removed")
	if strings.Contains(readFile(t, path)+user.runJSON("journal", "dump").AssertSuccess().Stdout, key) {
		t.Error("the key is in the agent's config or the journal")
	}
}

func TestDoctorKeepsAURLKeyOutOfBridgeArguments(t *testing.T) {
	t.Parallel()
	const key = "doctor-argument-key"
	service := harness.StartMockServer(t, mockserver.Options{})
	target, err := url.Parse(strings.TrimSuffix(service.GetURL(), mockserver.MCPPath))
	harness.AssertNoError(t, err)
	var hasSeenBridge atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("key") != key {
			t.Errorf("request URL %s lacks the key", r.URL)
		}
		processes, _ := exec.Command("ps", "-A", "-ww", "-o", "args=").Output() // hasSeenBridge detects a failure
		for line := range strings.Lines(string(processes)) {
			if strings.Contains(line, " mcp http://"+r.Host+"/") {
				hasSeenBridge.Store(true)
				if strings.Contains(line, key) {
					t.Errorf("the key is in the arguments: %s", line)
				}
			}
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	defer proxy.Close()
	home := harness.New(t).WithEnv(credentials.StoreVariable + "=file")
	report := home.RunCommand(buildDoctorCommand(proxy.URL + mockserver.MCPPath + "?key=" + key)...).
		AssertSuccess().ParseStdout()
	assertFields(t, report, "stdio_launch.remote_connected=true")
	if !hasSeenBridge.Load() {
		t.Error("ps listed no bridge process")
	}
}
