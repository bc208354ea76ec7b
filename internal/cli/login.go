package cli

import (
	"mcp-connect/internal/app/login"
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
)

// loginCommand is also `login poll`: as a subcommand, that would hide the flags of
// plain login from the help.
type loginCommand struct {
	Server       string `arg:"" optional:""` // or the word poll
	NoWait       bool   `help:"Print how to finish the login, and exit."`
	Device       bool   `xor:"method" help:"Log in from another device, with a QR code."`
	NoBrowser    bool   `help:"Print the address, and do not open it."`
	LegacyAPIKey bool   `name:"legacy-api-key" xor:"method" help:"Log in with an API key, read from a hidden prompt or stdin."`
	storeFlag

	Session     string `group:"Flags of login poll:" placeholder:"ID" help:"The login_session_id that the login printed."`
	Wait        bool   `group:"Flags of login poll:" help:"Keep polling until the login ends."`
	RedirectURL string `group:"Flags of login poll:" name:"redirect-url" placeholder:"-" help:"Read the address that the browser ended on from stdin."`
	Catch       bool   `hidden:"" help:"Run the callback server that receives the browser's redirect."`
}

func (*loginCommand) Help() string {
	return "`login poll` finishes a login that was started with --no-wait.\n\n" +
		formatExamples("login docs", "login docs --store file", "login docs --no-wait --json",
			"login poll --session 7GQ2-KD4X --wait")
}

func (c *loginCommand) Run(a *app) error {
	isPoll := c.Server == "poll"
	switch {
	case isPoll != (c.Session != ""):
		return apperror.NewInvalidInput("poll and --session go together").
			WithAction("run `%s login poll --session ID`", a.getProgramName())
	case c.RedirectURL != "" && (c.RedirectURL != "-" || !isPoll):
		return apperror.NewInvalidInput("the address holds a secret, so it is not taken as an argument").
			WithAction("run `%s login poll --session ID --redirect-url -` and paste it", a.getProgramName())
	case isPoll:
		return c.pollLogin(a)
	}
	return c.startLogin(a)
}

func (c *loginCommand) startLogin(a *app) error {
	server, err := a.openServer(c.Server)
	if err != nil {
		return err
	}
	request := login.Request{
		Store:    c.getStoreKind(),
		NoWait:   c.NoWait,
		Prompter: loginPrompter{app: a, opensBrowser: !c.NoBrowser},
	}
	switch {
	case c.Device:
		request.Method = auth.SourceDeviceCode
	case c.LegacyAPIKey:
		request.Method = auth.SourceAPIKey
	}
	progress, err := login.LogIn(a.ctx, server, request)
	if err != nil {
		return err
	}
	a.printProgress(progress)
	return nil
}

func (c *loginCommand) pollLogin(a *app) error {
	host, err := a.openHost()
	if err != nil {
		return err
	}
	if c.Catch {
		return login.ServeCallback(a.ctx, host, c.Session)
	}
	request := login.PollRequest{SessionID: c.Session, Wait: c.Wait}
	if c.RedirectURL != "" {
		request.ReadRedirectURL = func() (string, error) { return a.ReadSecret(a.ctx, "Address") }
	}
	progress, err := login.PollSession(a.ctx, host, request)
	if err != nil {
		return err
	}
	a.printProgress(progress)
	return nil
}
