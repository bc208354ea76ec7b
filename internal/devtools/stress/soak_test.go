//go:build stress && linux

package stress

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/internal/mcp/wire"
	"mcp-connect/internal/platform/retry"
)

var soakDuration = flag.Duration("soak", 5*time.Minute, "duration of the load in TestSoak")

const bridgeCount = 50

// A soakFixture runs many processes that share one home.
type soakFixture struct {
	homeFixture
	accounts []*account
	servers  [][]string // the arguments that select each server

	mu          sync.Mutex
	killedPIDs  map[int]bool // by pid
	eventCounts map[string]int
}

func newSoakFixture(t *testing.T) *soakFixture {
	opts := mockserver.Options{RequireLogin: true, TokenLifetime: 20 * time.Second}
	preset := harness.StartMockServer(t, opts)
	opts.Stateless = true
	oauthService, entry := startOAuthServer(t, opts)
	f := &soakFixture{homeFixture: newHomeFixture(t), killedPIDs: map[int]bool{}, eventCounts: map[string]int{}}
	f.WriteConfig(map[string]config.Entry{"work": entry, "local": rawServer{}.startServer(t, transportStdio)})
	f.accounts = []*account{
		{Service: preset, serverArgs: harness.BuildShiliuCommand(preset)},
		{Service: oauthService, serverArgs: []string{"work"}},
	}
	for _, a := range f.accounts {
		f.RunCommand(f.startApprovedLogin(a.Service, a.serverArgs...)...).AssertSuccess()
		f.servers = append(f.servers, a.serverArgs, a.serverArgs)
	}
	f.servers = append(f.servers, []string{"local"})
	return f
}

func (f *soakFixture) countEvent(event string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.eventCounts[event]++
}

// killAfterRandomDelay sends SIGKILL after a delay of up to the typical duration of a command.
func (f *soakFixture) killAfterRandomDelay(p *harness.Process) {
	time.Sleep(rand.N(30 * time.Millisecond))
	f.mu.Lock()
	f.killedPIDs[p.GetPID()] = true
	f.mu.Unlock()
	if p.Kill().ExitCode < 0 {
		f.countEvent("kill -9")
	}
}

// recordOutcome counts the outcome of operation. It fails the test unless an outage or a lost login
// explains code.
func (f *soakFixture) recordOutcome(operation, code string, details any) {
	switch code {
	case "":
		f.countEvent(operation + " ok")
	case "REMOTE_UNAVAILABLE", "CONNECTION_FAILED", "REQUEST_REFUSED", "AUTH_EXPIRED":
		f.countEvent(operation + " " + code)
	default:
		f.t.Errorf("%s failed with %s: %v", operation, code, details)
	}
}

// A bridgeSession is a bridge and its count of successful calls.
type bridgeSession struct {
	*harness.Agent
	serverArgs   []string
	successCount int
}

func (f *soakFixture) startSession(server []string) *bridgeSession {
	return &bridgeSession{Agent: f.startBridge(server...), serverArgs: server}
}

func (f *soakFixture) callAdd(s *bridgeSession) bool {
	n := rand.N(1_000_000)
	response := s.CallTool("add", fmt.Sprintf(`{"a":%d,"b":1}`, n))
	code := response.GetString(resultCodePath)
	f.recordOutcome("call", code, response)
	if code != "" {
		return false
	}
	s.successCount++
	if response.GetString(resultTextPath) != fmt.Sprint(n+1) {
		f.t.Errorf("incorrect response to %d + 1: %s", n, response)
	}
	return true
}

// runCallLoop calls a tool about once per second. If killable is set, it occasionally kills the bridge
// during a call and starts a new one.
func (f *soakFixture) runCallLoop(ctx context.Context, s *bridgeSession, killable bool) {
	for retry.Sleep(ctx, rand.N(2*time.Second)) {
		if killable && rand.N(15) == 0 {
			s.SendRequest(wire.CallTool, `{"name":"add","arguments":{"a":1,"b":1}}`)
			f.killAfterRandomDelay(s.Process)
			*s = *f.startSession(s.serverArgs)
		}
		f.callAdd(s)
	}
}

// runCommands runs random commands sequentially, and kills a quarter of them.
func (f *soakFixture) runCommands(ctx context.Context) {
	for retry.Sleep(ctx, rand.N(400*time.Millisecond)) {
		server := f.servers[rand.N(len(f.servers))]
		choices := [][]string{
			append([]string{"status"}, server...), append([]string{"tools"}, server...),
			{"call", "work", "add", "a=1", "b=2"},
			{"list"}, {"audit"}, {"journal", "runs"}, {"install", "work", "--agent", "cursor"},
		}
		p := f.StartProcess(buildArgv(choices[rand.N(len(choices))]...)...)
		if rand.N(4) == 0 {
			f.killAfterRandomDelay(p)
		} else if r := p.Wait(); r.ExitCode == 0 {
			f.recordOutcome("command", "", r)
		} else {
			f.recordOutcome("command", r.ParseStderr().GetString("code"), r)
		}
	}
}

func TestSoak(t *testing.T) {
	f := newSoakFixture(t)
	var sessions []*bridgeSession
	for i := range bridgeCount {
		sessions = append(sessions, f.startSession(f.servers[i%len(f.servers)]))
	}
	survivors := sessions[:bridgeCount/2]
	before := map[*bridgeSession]resourceUsage{}
	for _, s := range survivors {
		for range 400 { // warm-up: the heap grows until the first garbage collection
			f.callAdd(s)
		}
		before[s] = readResourceUsage(t, s.Process)
	}
	clear(f.eventCounts)

	ctx, stop := context.WithTimeout(t.Context(), *soakDuration)
	defer stop()
	var load sync.WaitGroup
	for i, s := range sessions {
		load.Go(func() { f.runCallLoop(ctx, s, i >= len(survivors)) })
	}
	for _, a := range f.accounts {
		load.Go(func() { f.injectFaults(ctx, a) })
		load.Go(func() { f.runCommands(ctx) })
	}
	load.Wait()
	t.Logf("in %v: %v", *soakDuration, f.eventCounts)

	for _, a := range f.accounts {
		f.assertSingleLogin(a)
	}
	for _, s := range sessions {
		harness.WaitUntil(t, "a bridge to recover", func() bool { return f.callAdd(s) })
	}
	for _, s := range sessions[len(survivors):] {
		s.Wait().AssertSuccess()
	}
	f.assertIdle(survivors)
	f.assertCallsAudited(survivors)
	f.assertNoResourceGrowth(survivors, before)
	harness.WaitUntil(t, "every orphaned process to exit", func() bool { return f.countProcesses() == 0 })
	f.runJSON("journal", "resume").AssertSuccess()
	for path := range f.readFiles(".") {
		if strings.Contains(path, ".damaged-") {
			t.Errorf("the journal was damaged: %s", path)
		}
	}
}
