package demo

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"mcp-connect/internal/devtools/harness"
)

// A runner prints the steps of the demo and implements harness.T.
type runner struct {
	output    io.Writer
	stepCount int
	cleanups  []func()
	err       error
}

// runWithCleanup calls run and then the registered cleanup functions, and returns the first failure.
func runWithCleanup(output io.Writer, run func(*runner)) error {
	r := &runner{output: output}
	r.runInGoroutine(func() { run(r) })
	for _, cleanup := range slices.Backward(r.cleanups) {
		r.runInGoroutine(cleanup)
	}
	return r.err
}

// runInGoroutine runs f in a separate goroutine that Fatalf can exit, as package testing does.
func (r *runner) runInGoroutine(f func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	wg.Wait()
}

func (r *runner) Helper() {}

func (r *runner) Fatalf(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
	runtime.Goexit()
}

func (r *runner) Cleanup(f func()) { r.cleanups = append(r.cleanups, f) }

func (r *runner) TempDir() string {
	dir, err := os.MkdirTemp("", "demo-")
	harness.AssertNoError(r, err)
	r.Cleanup(func() { harness.AssertNoError(r, os.RemoveAll(dir)) })
	return dir
}

func (r *runner) assertTrue(ok bool, description string) {
	if !ok {
		r.Fatalf("step %d: expected %s", r.stepCount, description)
	}
}

func (r *runner) printLine(format string, args ...any) {
	_, err := fmt.Fprintf(r.output, format+"\n", args...)
	harness.AssertNoError(r, err)
}

func (r *runner) startStep(title string) {
	r.stepCount++
	r.printLine("\n== %d. %s\n", r.stepCount, title)
}

func (r *runner) runCommand(home *harness.Home, argv ...string) harness.Result {
	r.printLine("$ %s", shellquote.Join(argv...))
	result := home.RunCommand(argv...)
	r.printLine("%s", strings.TrimSuffix(result.Stdout+result.Stderr, "\n"))
	return result.AssertSuccess()
}

func (r *runner) startAgent(home *harness.Home, argv []string) *harness.Agent {
	r.printLine("$ %s", shellquote.Join(argv...))
	agent := home.StartAgent(argv...)
	r.printLine("agent>  initialize")
	response := agent.Initialize()
	r.printLine("bridge> %s", response)
	r.assertTrue(response.GetString("result.serverInfo.name") != "", "a response to initialize")
	return agent
}

func (r *runner) listTools(agent *harness.Agent) []string {
	r.printLine("agent>  tools/list")
	tools := agent.ListTools()
	r.printLine("bridge> (names only) %s", strings.Join(tools, ", "))
	return tools
}

func (r *runner) callTool(agent *harness.Agent, tool, arguments string) harness.JSON {
	r.printLine("agent>  tools/call %s %s", tool, arguments)
	response := agent.CallTool(tool, arguments)
	r.printLine("bridge> %s", response)
	return response
}
