//go:build unix

package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// headersScript records its run, and prints a token that contains the number of runs.
const headersScript = `echo "$MCP_CONNECT_SERVER_NAME" >>"$RUN_LOG"
while read -r line; do run_count=$((run_count + 1)); done <"$RUN_LOG"
printf '{"Authorization": "Bearer dynamic-%d"}' "$run_count"`

// A headersFixture has the server docs, which has a headersCommand and accepts only acceptedToken.
type headersFixture struct {
	*presetFixture
	runLog        string
	acceptedToken atomic.Value
}

func newHeadersFixture(t *testing.T, command config.HeadersCommand) *headersFixture {
	t.Helper()
	fixture := &headersFixture{runLog: filepath.Join(t.TempDir(), "runs")}
	fixture.presetFixture = newPresetFixture(t, mockserver.Options{}).withVariables("RUN_LOG=" + fixture.runLog)
	fixture.acceptedToken.Store("dynamic-1")
	backendURL, err := url.Parse(harness.StartMockServer(t, mockserver.Options{}).GetURL())
	harness.AssertNoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: backendURL.Scheme, Host: backendURL.Host})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if actual := r.Header.Get("Authorization"); actual != "Bearer "+fixture.acceptedToken.Load().(string) {
			http.Error(w, "unknown token "+strings.TrimPrefix(actual, "Bearer "), http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	fixture.WriteConfig(map[string]config.Entry{"docs": {
		URL: server.URL + backendURL.Path, HeadersCommand: command,
		Headers: map[string]string{"Authorization": "Bearer static"},
	}})
	return fixture
}

func (f *headersFixture) assertRunCount(expected int) {
	f.t.Helper()
	if actual := strings.Count(readFile(f.t, f.runLog), "docs\n"); actual != expected {
		f.t.Errorf("actual %d runs of headersCommand, expected %d", actual, expected)
	}
}

func TestHeadersCommandRunsOncePerRejection(t *testing.T) {
	t.Parallel()
	fixture := newHeadersFixture(t, config.HeadersCommand{Script: headersScript})
	agent := fixture.StartAgent("mcp-connect", "mcp", "docs")
	agent.Initialize()
	assertAddSucceeds(t, agent)
	fixture.assertRunCount(1)

	fixture.acceptedToken.Store("dynamic-2")
	var requestIDs []string
	for range 8 {
		requestIDs = append(requestIDs, agent.SendRequest("tools/call", `{"name":"add","arguments":{"a":40,"b":2}}`))
	}
	for _, id := range requestIDs {
		assertContains(t, agent.WaitForResponse(id).GetString("result.content.0.text"), "42")
	}
	fixture.assertRunCount(2)
	agent.Wait().AssertSuccess()
}

func TestRejectedCommandHeadersAreRetriedOnceAndMasked(t *testing.T) {
	t.Parallel()
	fixture := newHeadersFixture(t, config.HeadersCommand{Args: []string{"/bin/sh", "-c", headersScript}})
	fixture.acceptedToken.Store("other")
	result := fixture.RunCommand("mcp-connect", "tools", "docs").AssertExitCode(5)
	assertContains(t, result.Stderr, "headersCommand")
	assertContains(t, result.Stderr, "unknown token ...")
	fixture.assertRunCount(2)
	if journal := fixture.dumpJournal(); strings.Contains(journal+fixture.GetAllOutput(), "dynamic-") {
		t.Error("the output or the journal contains the token")
	}
}

func TestFailedHeadersCommandIsReportedWithoutItsOutput(t *testing.T) {
	t.Parallel()
	fixture := newHeadersFixture(t, config.HeadersCommand{Script: headersScript + "; echo dynamic-1 >&2; exit 3"})
	result := fixture.RunCommand("mcp-connect", "tools", "docs").AssertExitCode(6)
	assertContains(t, result.Stderr, `"headersCommand" exited with code 3`)
	fixture.assertRunCount(1)
	if strings.Contains(fixture.GetAllOutput(), "dynamic-") {
		t.Error("the output contains the token")
	}
}
