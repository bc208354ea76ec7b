//go:build crash

package crash

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcp-connect/flows"
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/platform/failpoint"
	"mcp-connect/journal"
)

// A scenario is a sequence of user commands that the sweep kills at each failpoint.
type scenario struct {
	name string
	// setUp initializes a new home. The commands must reach the same failpoints in every run.
	setUp func(t *testing.T, home *harness.Home) script
	// expectedSnapshot is the snapshot after a clean run.
	expectedSnapshot string
	// expectedCode is the error code of the last command, or "" if it succeeds.
	expectedCode apperror.Code

	// tokenLostAt lists the failpoints at which a one-time code or token has been consumed and the new
	// token is not yet stored, with the expected error code.
	tokenLostAt errorCodes
	// inputRequiredAt lists the failpoints at which `journal resume` lacks a secret that only the command
	// receives. Rerunning the command must still recover.
	inputRequiredAt errorCodes
	// inputRequiredBefore, if set, is the first failpoint at which `journal resume` can complete the run.
	// It must roll back a run that was killed earlier, with RUN_REFUSED.
	inputRequiredBefore string
	// parkedAt lists the failpoints at which the missing secret is a pasted redirect URL, so that `journal
	// resume` parks the login again.
	parkedAt []string
	// skipIfFinished prevents rerunning a command whose run has finished, because the command would start
	// a new run and create a second backup.
	skipIfFinished bool
	// unknownOutcomeCode is an error code that `journal resume` may return if the kill left the outcome of
	// a call unknown.
	unknownOutcomeCode apperror.Code
}

// errorCodes maps a failpoint to the expected error code.
type errorCodes map[string]apperror.Code

// A script contains the commands of a scenario and a function that describes their result.
type script struct {
	commands []command
	// snapshot returns a deterministic description of the final state. It is called last, so it may have
	// side effects. Files and unfinished runs are compared separately.
	snapshot func() string
}

// A command is a command line and its input. argv must contain --json, so that errors can be parsed.
type command struct {
	argv  []string
	stdin string
}

func (c command) runIn(home *harness.Home) harness.Result {
	return home.RunWithInput(c.stdin, c.argv...)
}

var scenarios []scenario

// registerScenarios adds scenarios to the sweep: var _ = registerScenarios(...).
func registerScenarios(added ...scenario) bool {
	scenarios = append(scenarios, added...)
	return true
}

func TestMain(m *testing.M) {
	// The cases are I/O-bound. An explicit -parallel flag is parsed later and overrides this default.
	_ = flag.Set("test.parallel", fmt.Sprint(3*runtime.NumCPU()))
	m.Run()
}

func TestSweep(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			clean := s.runClean(t)
			exceptions := slices.Concat(slices.Collect(maps.Keys(s.tokenLostAt)),
				slices.Collect(maps.Keys(s.inputRequiredAt)), s.parkedAt)
			for _, point := range exceptions {
				isException := func(kill killPoint) bool { return kill.failpoint == point }
				if !slices.ContainsFunc(clean.killPoints, isException) {
					t.Errorf("the exception %s is no longer a failpoint", point)
				}
			}
			for _, kill := range clean.killPoints {
				name := strings.ReplaceAll(kill.failpoint, "/", ".")
				t.Run(name+",again", func(t *testing.T) { s.runKilled(t, clean, kill, false) })
				t.Run(name+",resume", func(t *testing.T) { s.runKilled(t, clean, kill, true) })
			}
		})
	}
}

func TestEveryFlowHasScenario(t *testing.T) {
	t.Parallel()
	var kills []killPoint
	for _, s := range scenarios {
		kills = append(kills, s.runClean(t).killPoints...)
	}
	for _, flow := range flows.ListNames() {
		if flow == flows.Repair.Name && runtime.GOOS == "windows" {
			continue // the fake npm requires Unix
		}
		isInFlow := func(kill killPoint) bool { return strings.HasPrefix(kill.failpoint, flow+"/") }
		if !slices.ContainsFunc(kills, isInFlow) {
			t.Errorf("no scenario runs the %s flow", flow)
		}
	}
}

// A killPoint is a failpoint in one of a script's commands.
type killPoint struct {
	commandIndex int
	failpoint    string
}

// A cleanRun records the behaviour of a scenario that is not killed.
type cleanRun struct {
	killPoints []killPoint
	codes      []apperror.Code             // of each command
	statuses   []map[string]journal.Status // of each flow's latest run, after each command
	state      []string
}

func (s scenario) runClean(t *testing.T) (clean cleanRun) {
	home := harness.New(t, "failpoints")
	script := s.setUp(t, home)
	for i, cmd := range script.commands {
		result, points := traceFailpoints(t, home, cmd)
		for _, point := range points {
			clean.killPoints = append(clean.killPoints, killPoint{i, point})
		}
		clean.codes = append(clean.codes, getErrorCode(result))
		clean.statuses = append(clean.statuses, getLatestStatuses(t, home))
		if i == len(script.commands)-1 {
			assertErrorCode(t, result, s.expectedCode)
		}
	}
	if len(clean.killPoints) == 0 {
		t.Fatal("the commands reach no failpoint")
	}
	clean.state = listState(t, home)
	if runs := listInterruptedRuns(t, home); len(runs) > 0 {
		t.Fatalf("interrupted runs after a clean run: %+v", runs)
	}
	if actual := script.snapshot(); actual != s.expectedSnapshot {
		t.Fatalf("snapshot after a clean run:\n%s\nexpected:\n%s", actual, s.expectedSnapshot)
	}
	return clean
}

func (s scenario) runKilled(t *testing.T, clean cleanRun, kill killPoint, resume bool) {
	t.Parallel()
	home := harness.New(t, "failpoints")
	script := s.setUp(t, home)
	for i, cmd := range script.commands[:kill.commandIndex] {
		assertErrorCode(t, cmd.runIn(home), clean.codes[i])
	}
	result, points := traceFailpoints(t, home.WithEnv(failpoint.KillVariable+"="+kill.failpoint),
		script.commands[kill.commandIndex])
	if result.ExitCode == 0 || slices.Index(points, kill.failpoint) != len(points)-1 || len(points) == 0 {
		t.Fatalf("not killed at %s, after %q: %s", kill.failpoint, points, result)
	}
	if resume {
		s.assertResume(t, home, clean, kill)
	}

	if expectedCode, isTokenLost := s.tokenLostAt[kill.failpoint]; isTokenLost {
		assertErrorCode(t, script.commands[kill.commandIndex].runIn(home), expectedCode)
		if unexpected := subtractElements(listState(t, home), clean.state); len(unexpected) > 0 {
			t.Errorf("unexpected state after the failed command: %q", unexpected)
		}
		return
	}
	next := kill.commandIndex
	if s.skipIfFinished && maps.Equal(getLatestStatuses(t, home), clean.statuses[next]) {
		next++
	}
	for i := next; i < len(script.commands); i++ {
		assertErrorCode(t, script.commands[i].runIn(home), clean.codes[i])
	}
	if actual := listState(t, home); !slices.Equal(actual, clean.state) {
		t.Errorf("state differs from a clean run: unexpected %q, missing %q",
			subtractElements(actual, clean.state), subtractElements(clean.state, actual))
	}
	if actual := script.snapshot(); actual != s.expectedSnapshot {
		t.Errorf("snapshot after recovery:\n%s\nexpected:\n%s", actual, s.expectedSnapshot)
	}
}

// assertResume asserts that `journal resume` alone brings each interrupted run to the status that it has
// after a clean run.
func (s scenario) assertResume(t *testing.T, home *harness.Home, clean cleanRun, kill killPoint) {
	before := listInterruptedRuns(t, home)
	result := home.RunCommand("mcp-connect", "journal", "resume", "--json")
	expectedCode := cmp.Or(s.tokenLostAt[kill.failpoint], s.inputRequiredAt[kill.failpoint])
	completableIndex := slices.Index(clean.killPoints, killPoint{kill.commandIndex, s.inputRequiredBefore})
	if len(before) > 0 && slices.Index(clean.killPoints, kill) < completableIndex {
		expectedCode = apperror.RunRefused
	}
	// Only the process in which a failure occurs reports it, and that may be the killed process.
	if expectedCode != "" {
		assertErrorCode(t, result, expectedCode)
	} else if result.ExitCode != 0 && getErrorCode(result) != s.unknownOutcomeCode {
		assertErrorCode(t, result, clean.codes[kill.commandIndex])
	}
	after := getLatestStatuses(t, home)
	for _, run := range before {
		expected := clean.statuses[kill.commandIndex][run.Flow]
		if expectedCode != "" {
			expected = journal.Failed
		} else if slices.Contains(s.parkedAt, kill.failpoint) {
			expected = journal.Parked
		}
		if after[run.Flow] != expected {
			t.Errorf("the resumed %s run has status %s, expected %s", run.Flow, after[run.Flow], expected)
		}
	}
}

// traceFailpoints runs cmd and returns its result and the failpoints that it reached.
func traceFailpoints(t *testing.T, home *harness.Home, cmd command) (harness.Result, []string) {
	path := filepath.Join(t.TempDir(), "trace")
	harness.AssertNoError(t, os.WriteFile(path, nil, 0o600))
	result := cmd.runIn(home.WithEnv(failpoint.TraceVariable + "=" + path))
	points, err := os.ReadFile(path)
	harness.AssertNoError(t, err)
	return result, strings.Fields(string(points))
}

func getErrorCode(result harness.Result) apperror.Code {
	if result.ExitCode == 0 {
		return ""
	}
	return apperror.Code(result.ParseStderr().GetString("code"))
}

func assertErrorCode(t *testing.T, result harness.Result, expected apperror.Code) {
	t.Helper()
	if getErrorCode(result) != expected {
		t.Fatalf("expected error code %q from %s", string(expected), result)
	}
}
