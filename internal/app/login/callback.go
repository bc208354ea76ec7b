package login

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"time"

	"mcp-connect/internal/app/state"
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/apperror/recovery"
	"mcp-connect/internal/auth/oauth"
	"mcp-connect/internal/config/statedir"
	"mcp-connect/internal/platform/process"
	"mcp-connect/internal/platform/retry"
	"mcp-connect/journal"
)

// getPendingRedirectURI returns the loopback redirect URI that has not yet received the redirect, or "".
func (l *Login) getPendingRedirectURI(ctx context.Context) string {
	attempt, _ := l.Server.Slots.Pending.LoadValue(ctx)
	if attempt == nil || attempt.SessionID != l.run.Alias || attempt.Browser == nil ||
		attempt.Browser.CallbackQuery != nil || !oauth.IsLoopbackRedirect(attempt.Client.RedirectURI) {
		return ""
	}
	return attempt.Client.RedirectURI
}

// startCallbackServer starts the process that receives the redirect of a parked browser login, unless one
// is listening. If it fails, the user can still paste the redirect URL.
func (l *Login) startCallbackServer(ctx context.Context) {
	if l.hasCallbackServer || !l.job.Data.Browser || l.run.Status != journal.Parked {
		return
	}
	l.hasCallbackServer = true
	redirect := l.getPendingRedirectURI(ctx)
	program, err := os.Executable()
	if redirect == "" || err != nil || oauth.IsListening(redirect) {
		return
	}
	host := l.Server.Host
	args := append([]string{"login", "poll", "--catch", "--session", l.run.Alias}, host.GetStateFlags()...)
	cmd := exec.Command(program, args...)
	cmd.Dir = host.Dirs.State
	cmd.Env = append(slices.Clone(host.Environment.Variables), statedir.HomeVariable+"="+host.Dirs.State)
	if err := process.StartDetached(cmd); err != nil {
		return
	}
	ctx, stop := context.WithTimeout(ctx, 5*time.Second)
	defer stop()
	go func() {
		_ = cmd.Wait() // it exits if another process has the port, or if the login has ended
		stop()
	}()
	for !oauth.IsListening(redirect) {
		if !retry.Sleep(ctx, 5*time.Millisecond) {
			return
		}
	}
}

// ServeCallback serves the redirect URI of a browser login until the login reaches a terminal state.
func ServeCallback(ctx context.Context, host *state.Host, sessionID string) error {
	pending, err := FindLogin(ctx, host, sessionID)
	if err != nil {
		return err
	}
	defer pending.Server.Close()
	return pending.serveCallback(ctx)
}

func (l *Login) serveCallback(ctx context.Context) error {
	l.hasCallbackServer = true
	redirect := l.getPendingRedirectURI(ctx)
	target, err := url.Parse(redirect)
	if redirect == "" || err != nil {
		return nil
	}
	listeners, err := oauth.ListenForRedirect(redirect)
	if err != nil {
		return apperror.New(apperror.Busy, apperror.StageLogin, "cannot listen for the browser: %v", err).
			WithAction("paste the address instead")
	}
	handler := callbackHandler{server: l.Server, run: l.run, path: target.Path}
	httpServer := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	for _, listener := range listeners {
		go func() { _ = httpServer.Serve(listener) }()
	}
	waitCtx, stop := context.WithCancel(ctx)
	defer stop()
	go waitForTerminalState(waitCtx, l.Server.Host, l.run.ID, stop)
	err = l.WaitForCompletion(waitCtx)

	// The response with the result page may still be in flight.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = httpServer.Shutdown(ctx)
	return err
}

// waitForTerminalState calls notify when the run has ended. Unlike a poll it takes no lock, which the
// next login may hold while it waits for the callback server's port.
func waitForTerminalState(ctx context.Context, host *state.Host, id string, notify func()) {
	defer recovery.RecoverPanic()
	for retry.Sleep(ctx, journalPollInterval) {
		if run, err := host.Journal.GetRun(ctx, id); err == nil && run.Status.IsTerminal() {
			notify()
		}
	}
}

// A callbackHandler handles the redirect. It completes the login first, so that its page reports the result.
type callbackHandler struct {
	server *state.Server
	run    journal.Run
	path   string
}

func (h callbackHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet || r.URL.Path != h.path && (h.path != "" || r.URL.Path != "/") {
		http.NotFound(w, r)
		return
	}
	name := h.server.Config.Name
	login := restoreLogin(h.server, h.run)
	login.hasCallbackServer = true
	err := login.SubmitRedirect(context.WithoutCancel(r.Context()), r.URL.String())
	switch {
	case err == nil && login.IsDone():
		oauth.WritePage(w, http.StatusOK, "You are logged in to "+name,
			"You can close this tab and go back to your agent or terminal.")
	case errors.Is(err, errForeignRedirect):
		oauth.WritePage(w, http.StatusBadRequest, "This link is not part of the login to "+name,
			"Nothing has changed. To log in, use the latest address that your agent or terminal gave you.")
	case errors.Is(err, apperror.LoginDenied):
		oauth.WritePage(w, http.StatusForbidden, "The login to "+name+" was denied",
			"No access was given. To try again, start a new login.")
	case !login.run.Status.IsTerminal() && login.getPendingRedirectURI(r.Context()) != "",
		errors.Is(err, apperror.CredentialUnavailable):
		oauth.WritePage(w, http.StatusServiceUnavailable, "The login to "+name+" is not finished yet",
			"Your approval could not be stored. Unlock your keyring if it is locked, then reload this page.")
	case err == nil || !login.run.Status.IsTerminal():
		oauth.WritePage(w, http.StatusAccepted, "The login to "+name+" is not finished yet",
			"Your approval has arrived, but the last step failed and will be tried again. "+
				"Your agent or terminal will report the result.")
	default:
		failure := apperror.FromError(err)
		oauth.WritePage(w, http.StatusBadRequest, "You are not logged in to "+name,
			"What happened: "+failure.Message+".", "What to do: "+failure.Action+".")
	}
}
