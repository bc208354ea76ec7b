package login

import (
	"context"
	"encoding/json"
	"errors"

	"mcp-connect/flows"
	"mcp-connect/internal/app/connector"
	"mcp-connect/internal/app/state"
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
	"mcp-connect/internal/auth/oauth"
	"mcp-connect/journal"
	"mcp-connect/steps"
)

// Options select the login method.
type Options struct {
	// Method is empty to select it from the server's metadata.
	Method auth.Source
	// Key is the API key for auth.SourceAPIKey.
	Key string
}

// A Login is a login that has been started, by this process or another.
type Login struct {
	Server *state.Server
	// Reused is set if the login was already pending when it was requested.
	Reused bool

	run journal.Run
	job *steps.Login
	// hasCallbackServer is set once this process need not start a callback server.
	hasCallbackServer bool
}

// StartLogin starts a login, or continues the pending one. It does not wait for the user.
func StartLogin(ctx context.Context, server *state.Server, options Options) (*Login, error) {
	if !server.Config.IsRemote() {
		return nil, apperror.NewInvalidInput("%s is a local command, which has no login", server.Config.Name).
			WithAction("pass it a key through its \"env\", as ${secret:NAME}")
	}
	if server.Config.Entry.HasAuthorization() {
		return nil, apperror.NewInvalidInput(
			"%s is configured with an Authorization header, so a login would not be used", server.Config.Name).
			WithAction("correct that header's key, or remove the header")
	}
	server.Host.ReloadStoreKind()
	if err := server.Host.Vault.CheckWritable(ctx); err != nil {
		return nil, err
	}
	if err := abandonIncompatibleLogin(ctx, server, options); err != nil {
		return nil, err
	}
	job := newLoginJob(server, options)
	result, err := flows.Login.RunRequest(ctx, server.Host.Journal, server.GetLoginSubject(), job)
	l := &Login{Server: server, Reused: result.Resumed, run: result.Run, job: job}
	l.startCallbackServer(ctx)
	return l, err
}

// abandonIncompatibleLogin abandons a pending login whose method or store differs from the requested one.
func abandonIncompatibleLogin(ctx context.Context, server *state.Server, options Options) error {
	return abandonLogin(ctx, server, func(data steps.LoginData) bool {
		store, stored := server.Slots.Pending.FindStore()
		usesOtherStore := stored && store != server.Host.Vault.GetStoreKind()
		isDeviceLogin := !data.Browser && data.Method != auth.SourceAPIKey
		return usesOtherStore || options.Method == auth.SourceAPIKey ||
			options.Method == auth.SourceDeviceCode && !isDeviceLogin
	})
}

// CancelLogin abandons the pending login, if there is one.
func CancelLogin(ctx context.Context, server *state.Server) error {
	return abandonLogin(ctx, server, func(steps.LoginData) bool { return true })
}

func abandonLogin(ctx context.Context, server *state.Server, shouldAbandon func(steps.LoginData) bool) error {
	unfinished, err := server.Host.Journal.ListUnfinishedRuns(ctx)
	for _, run := range unfinished {
		if run.Flow != flows.Login.Name || run.Subject != server.GetLoginSubject().Name {
			continue
		}
		var data steps.LoginData
		if json.Unmarshal(run.Data, &data) == nil && shouldAbandon(data) {
			_, err = flows.Login.AbandonRun(ctx, server.Host.Journal, run, newLoginJob(server, Options{}))
		}
	}
	return err
}

func newLoginJob(server *state.Server, options Options) *steps.Login {
	job := &steps.Login{
		Account: connector.NewAccount(server).NewStepsAccount(), Server: server.Config.Selector, Key: options.Key,
		CountTools: func(ctx context.Context, credential *auth.Credential) (int, error) {
			return connector.VerifyCredential(ctx, server, credential)
		},
		DiscardStepUp: server.DiscardStepUp,
		Data:          steps.LoginData{Server: server.GetRedactedSelector(), Method: options.Method},
	}
	job.GetProvider = func(ctx context.Context) (auth.Provider, error) {
		providerOptions := oauth.Options{RequireDeviceGrant: job.Data.Method == auth.SourceDeviceCode}
		return connector.NewAccount(server).NewProvider(ctx, providerOptions)
	}
	return job
}

// restoreLogin returns the Login of run. Its tokens go to the store that it was started with,
// regardless of this process's configuration.
func restoreLogin(server *state.Server, run journal.Run) *Login {
	if store, ok := server.Slots.Pending.FindStore(); ok {
		server.Host.Vault.SetStoreKind(store)
	}
	return &Login{Server: server, run: run, job: newLoginJob(server, Options{})}
}

// FindLogin returns the login with the given session id, whichever server it is for.
func FindLogin(ctx context.Context, host *state.Host, sessionID string) (*Login, error) {
	run, err := findRun(ctx, host, sessionID)
	if err != nil {
		return nil, err
	}
	server, err := openRunServer(ctx, host, run)
	if err != nil {
		return nil, err
	}
	return restoreLogin(server, run), nil
}

// FindServerLogin returns this server's login with the given session id.
func FindServerLogin(ctx context.Context, server *state.Server, sessionID string) (*Login, error) {
	run, err := findRun(ctx, server.Host, sessionID)
	if err == nil && run.Subject != server.GetLoginSubject().Name {
		err = errUnknownSession
	}
	if err != nil {
		return nil, err
	}
	return restoreLogin(server, run), nil
}

var errUnknownSession = apperror.New(apperror.LoginExpired, apperror.StageLogin, "no login has that session id").
	WithAction("check the id, or log in again")

func findRun(ctx context.Context, host *state.Host, sessionID string) (journal.Run, error) {
	run, err := host.Journal.GetRun(ctx, sessionID)
	if errors.Is(err, journal.ErrRunNotFound) || err == nil && run.Flow != flows.Login.Name {
		err = errUnknownSession
	}
	return run, err
}
