//go:build stress && linux

package stress

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/internal/mcp/wire"
)

// margin is how long before a timeout the server responds.
const margin = 5 * time.Second

// TestTimeouts tests the real timeouts concurrently. With -short it skips those of 10 and 15 minutes.
func TestTimeouts(t *testing.T) {
	t.Parallel()
	var group sync.WaitGroup
	defer group.Wait()
	// testTimeout runs an operation that takes slightly less than timeout, and one that takes a day. In
	// both cases the process must exit at about timeout.
	type startFunc func(f homeFixture, duration time.Duration) *harness.Agent
	testTimeout := func(name string, timeout time.Duration, start startFunc, successOutput, timeoutOutput string) {
		outputs := map[time.Duration]string{timeout - margin: successOutput, 24 * time.Hour: timeoutOutput}
		for duration, expected := range outputs {
			group.Go(func() { // t.Parallel would run only as many as there are processors
				t.Run(fmt.Sprint(name, "/", duration), func(t *testing.T) {
					if testing.Short() && timeout > 5*time.Minute {
						t.Skip("it takes", timeout)
					}
					process := start(newHomeFixture(t), duration)
					startTime := time.Now()
					time.Sleep(timeout - 2*margin) // Wait closes stdin, and is limited to harness.WaitTimeout
					r := process.Wait()
					if !strings.Contains(r.Stdout+r.Stderr, expected) || time.Since(startTime) > timeout+2*margin {
						t.Errorf("expected %q within %v, elapsed time %v: %s", expected,
							timeout, time.Since(startTime), r)
					}
				})
			})
		}
	}
	configureServer := func(f homeFixture) {
		f.WriteConfig(map[string]config.Entry{
			"peer": {URL: harness.StartMockServer(f.t, mockserver.Options{}).GetURL()},
		})
	}

	testTimeout("no progress", 2*time.Minute, func(f homeFixture, duration time.Duration) *harness.Agent {
		configureServer(f)
		return f.startLimited("call", "peer", "slow", "steps=1", fmt.Sprint("ms=", duration.Milliseconds()))
	}, "done", "REQUEST_TIMEOUT")

	testTimeout("total", 15*time.Minute, func(f homeFixture, duration time.Duration) *harness.Agent {
		configureServer(f)
		agent := f.startLimited("mcp", "peer")
		agent.Initialize()
		agent.SendRequest(wire.CallTool,
			fmt.Sprintf(`{"name":"slow","arguments":{"steps":%d,"ms":5000},"_meta":{"progressToken":1}}`,
				duration/(5*time.Second)))
		return agent
	}, "done", "REQUEST_TIMEOUT")

	startSlowly := func(f homeFixture, duration time.Duration) {
		script := fmt.Sprintf(`/bin/sleep %.0f; exec "$0" %s`, duration.Seconds(), roleServer)
		f.WriteConfig(map[string]config.Entry{
			"peer": {Command: "/bin/sh", Args: []string{"-c", script, testExecutable}},
		})
	}
	testTimeout("first list", 25*time.Second, func(f homeFixture, duration time.Duration) *harness.Agent {
		startSlowly(f, duration)
		agent := f.startLimited("mcp", "peer")
		agent.Initialize()
		agent.SendRequest(wire.ListTools, `{}`)
		return agent
	}, "inflate", "peer_connection_status")

	testTimeout("doctor", 30*time.Second, func(f homeFixture, duration time.Duration) *harness.Agent {
		startSlowly(f, duration)
		return f.startLimited("doctor", "peer")
	}, "stdio_launch_verified", "TIMEOUT")

	testTimeout("browser login", 10*time.Minute, func(f homeFixture, duration time.Duration) *harness.Agent {
		service := harness.StartMockServer(f.t, mockserver.Options{OAuth: &mockserver.OAuthOptions{}})
		f.WriteConfig(map[string]config.Entry{"peer": {URL: service.GetURL()}})
		login := f.runJSON("login", "peer", "--no-wait").AssertSuccess().ParseStdout()
		f.t.Cleanup(func() { f.WaitForCallbackServers(0) })
		time.AfterFunc(duration, func() {
			// A failed request is reported as a failed login.
			if page, err := http.Get(login.GetString("verification_uri")); err == nil {
				page.Body.Close()
			}
		})
		return f.startLimited("login", "poll", "--session", login.GetString("login_session_id"), "--wait")
	}, `"status":"success"`, "LOGIN_EXPIRED")

	testTimeout("skill download", 30*time.Second, func(f homeFixture, duration time.Duration) *harness.Agent {
		site := mockserver.StartSkillSite()
		archive := mockserver.BuildTarGz(mockserver.NewSkillManifest("docs", ""))
		f.t.Cleanup(site.Close)
		site.PublishSkill("docs", "archive", archive)
		site.SetHandler("/downloads/docs", func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			select {
			case <-time.After(duration):
				_, _ = w.Write(archive)
			case <-r.Context().Done():
			}
		})
		return f.startLimited("skill", "install", "--source", site.URL, "--name", "docs", "--agent", "codex")
	}, "installPath", "the connection timed out")
}
