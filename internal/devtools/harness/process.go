package harness

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"
	"github.com/kballard/go-shellquote"
)

// A Process is a running command. It is killed when the test ends.
type Process struct {
	t              T
	commandLine    string
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr outputBuffer
	exited         chan struct{}
}

// StartProcess starts a command and leaves its stdin open.
func (h *Home) StartProcess(argv ...string) *Process {
	h.t.Helper()
	p := h.newProcess(argv)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	var err error
	p.stdin, err = p.cmd.StdinPipe()
	AssertNoError(h.t, err)
	AssertNoError(h.t, p.cmd.Start())
	return h.trackProcess(p, func() {})
}

// StartInTerminal starts a command in a pseudo-terminal of 80 columns. WriteStdin sends input to the
// terminal, and GetStdout returns all its output. It is not supported on Windows.
func (h *Home) StartInTerminal(argv ...string) *Process {
	h.t.Helper()
	p := h.newProcess(argv)
	terminal, err := pty.StartWithSize(p.cmd, &pty.Winsize{Rows: 24, Cols: 80})
	AssertNoError(h.t, err)
	p.stdin = terminalInput{terminal}
	outputCopied := make(chan struct{})
	go func() {
		defer close(outputCopied)
		_, _ = io.Copy(&p.stdout, terminal) // the read fails when the process exits
		_ = terminal.Close()
	}()
	return h.trackProcess(p, func() { <-outputCopied })
}

// A terminalInput signals EOF with Ctrl-D, because closing the terminal would send SIGHUP.
type terminalInput struct{ io.Writer }

func (k terminalInput) Close() error {
	_, err := k.Write([]byte{4})
	return err
}

func (h *Home) newProcess(argv []string) *Process {
	p := &Process{
		t: h.t, commandLine: shellquote.Join(argv...), cmd: h.NewCommand(argv...), exited: make(chan struct{}),
	}
	p.cmd.WaitDelay = 5 * time.Second // an orphaned child may hold the pipes open
	return p
}

func (h *Home) trackProcess(p *Process, waitForOutput func()) *Process {
	go func() {
		_ = p.cmd.Wait() // Result carries the exit code
		waitForOutput()
		close(p.exited)
	}()
	h.t.Cleanup(func() {
		if r := p.Kill(); strings.Contains(r.Stdout+r.Stderr, "WARNING: DATA RACE") {
			h.t.Fatalf("data race in %s", r)
		}
	})

	h.started.mu.Lock()
	defer h.started.mu.Unlock()
	h.started.processes = append(h.started.processes, p)
	return p
}

// GetPID returns the process's id.
func (p *Process) GetPID() int { return p.cmd.Process.Pid }

// GetStdout returns what the process has written to stdout so far.
func (p *Process) GetStdout() string { return p.stdout.String() }

// GetStderr returns what the process has written to stderr so far.
func (p *Process) GetStderr() string { return p.stderr.String() }

// WriteStdin writes text to stdin. It ignores write errors: an early exit is visible in the Result.
func (p *Process) WriteStdin(text string) { _, _ = io.WriteString(p.stdin, text) }

// CloseStdin ends the process's input.
func (p *Process) CloseStdin() { _ = p.stdin.Close() }

// SendSignal sends a signal.
func (p *Process) SendSignal(signal os.Signal) {
	p.t.Helper()
	AssertNoError(p.t, p.cmd.Process.Signal(signal))
}

// WaitForOutput waits until text has appeared on stdout or stderr.
func (p *Process) WaitForOutput(text string) {
	p.t.Helper()
	p.waitUntil("output "+text, func() bool {
		return strings.Contains(p.GetStdout(), text) || strings.Contains(p.GetStderr(), text)
	})
}

// Wait closes stdin and waits for the process to exit.
func (p *Process) Wait() Result {
	p.t.Helper()
	p.CloseStdin()
	select {
	case <-p.exited:
	case <-time.After(WaitTimeout):
		p.t.Fatalf("timed out waiting for the exit of %s", p.Kill())
	}
	return p.getResult()
}

// Kill kills the process, if it is still running, and returns its result.
func (p *Process) Kill() Result {
	_ = p.cmd.Process.Kill()
	<-p.exited
	return p.getResult()
}

func (p *Process) getResult() Result {
	return Result{
		Stdout: p.GetStdout(), Stderr: p.GetStderr(), ExitCode: p.cmd.ProcessState.ExitCode(),
		t: p.t, commandLine: p.commandLine,
	}
}

// waitUntil is like WaitUntil, but also fails if the process exits first, and reports its output.
func (p *Process) waitUntil(description string, condition func() bool) {
	p.t.Helper()
	deadline := time.After(WaitTimeout)
	for !condition() {
		select {
		case <-time.After(time.Millisecond):
		case <-deadline:
			p.t.Fatalf("timed out waiting for %s from %s", description, p.Kill())
		case <-p.exited:
			if !condition() {
				p.t.Fatalf("did not receive %s before the exit of %s", description, p.getResult())
			}
			return
		}
	}
}

// An outputBuffer is a buffer that is safe for concurrent reads and writes.
type outputBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *outputBuffer) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *outputBuffer) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}
