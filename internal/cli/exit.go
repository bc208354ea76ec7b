package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/apperror/recovery"
	"mcp-connect/internal/platform/leakcheck"
)

// The statuses that a shell reports for a process that a signal ended.
const (
	statusInterrupted = 130
	statusBrokenPipe  = 141
)

// exitProcess ends the program. After Ctrl-C it raises SIGINT again, because a shell stops an
// enclosing loop only if the signal terminated the child. If stdout was closed, it raises
// SIGPIPE, as other programs in a pipeline do.
func exitProcess(ctx context.Context, status int) {
	leakcheck.WriteProfile()
	switch {
	case status != 0 && errors.Is(context.Cause(ctx), errInterrupt):
		raiseSignal(os.Interrupt)
		status = statusInterrupted
	case status == statusBrokenPipe:
		// The runtime ignores a SIGPIPE from kill, and terminates only on one from a write.
		signal.Reset(syscall.SIGPIPE)
		_, _ = os.Stdout.WriteString("\n")
	}
	os.Exit(status)
}

// raiseSignal ends the process by the default action of sig. It returns if the
// platform cannot send sig.
func raiseSignal(sig os.Signal) {
	signal.Reset(sig)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(sig) == nil {
		time.Sleep(time.Second) // wait for the delivery of sig
	}
}

// exitAfterPanic may be called from any goroutine.
func (a *app) exitAfterPanic(p recovery.Panic) {
	status := a.reportError(apperror.FromPanic(p))
	a.closeAuditor()
	os.Exit(status)
}

// closeAuditor commits the queued audit records on an exit that skips a.cleanups.
func (a *app) closeAuditor() {
	auditor := a.auditor.Load()
	if auditor == nil {
		return
	}
	if err := auditor.Close(); err != nil {
		a.reportAuditFailure(err)
	}
}
