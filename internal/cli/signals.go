package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"mcp-connect/internal/platform/leakcheck"
)

var errInterrupt = errors.New("interrupted")

// handleSignals returns a context that a termination signal cancels. The
// command then returns normally, so that a token being saved is not lost.
func (a *app) handleSignals() context.Context {
	// By default a write to a closed stdout or stderr kills the process before it commits
	// its audit records. With a subscriber the write returns EPIPE.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	go func() {
		for received := range signals {
			switch received {
			case os.Interrupt:
				cancel(errInterrupt)
			case syscall.SIGQUIT:
				a.closeAuditor()
				leakcheck.WriteProfile()
				raiseSignal(received) // the runtime prints every goroutine's stack and exits
			default:
				cancel(nil)
			}
		}
	}()
	return ctx
}
