package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/cli/browser"
	"golang.org/x/term"

	"mcp-connect/internal/app/login"
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/apperror/recovery"
	"mcp-connect/internal/auth/qrcode"
	"mcp-connect/internal/cli/terminal"
	"mcp-connect/internal/mcp/wire"
	"mcp-connect/internal/platform/termtext"
)

// A loginPrompter implements login.Prompter on the terminal.
type loginPrompter struct {
	app          *app
	opensBrowser bool
}

func (p loginPrompter) ReadAPIKey(serverName string) (string, error) {
	return p.app.ReadSecret(p.app.ctx, "API key for "+serverName)
}

func (p loginPrompter) AwaitLogin(pending *login.Login, progress login.Progress) error {
	return p.app.awaitLogin(pending, progress, p.opensBrowser)
}

// awaitLogin prints the authorization prompt, and waits until the login ends.
func (a *app) awaitLogin(pending *login.Login, progress login.Progress, opensBrowser bool) error {
	if a.JSON {
		// Stdout is reserved for the one document with the result.
		fmt.Fprintf(os.Stderr, "%s\n", wire.MustMarshal(progress))
	} else {
		a.printAuthorizationPrompt(progress)
		timeout := time.Duration(progress.ExpiresIn) * time.Second
		a.PrintLine("Waiting for up to %v. After Ctrl-C, the same command resumes the login.", timeout)
	}
	usesBrowser := progress.AuthorizationPrompt != nil && progress.InBrowser
	if usesBrowser && opensBrowser && !pending.Server.Host.IsHeadless() {
		browser.Stdout, browser.Stderr = nil, nil
		go func() { _ = browser.OpenURL(progress.URI) }() // the URI has been printed too
	}
	var redirectURLs chan string
	if usesBrowser && a.IsStdinTerminal {
		restoreMode := terminal.SaveMode()
		defer restoreMode()
		a.printNotice("If the browser ends on a page that does not load, paste its address here (it stays hidden).")
		redirectURLs = make(chan string)
		go readHiddenLines(redirectURLs)
	}
	return pending.WaitWithRedirects(a.ctx, redirectURLs, func(err error) {
		failure := apperror.FromError(err)
		a.printNotice("Still waiting: %s. Next: %s.", failure.Message, failure.Action)
	})
}

// readHiddenLines sends each non-blank line of the terminal to lines, without echo.
func readHiddenLines(lines chan<- string) {
	defer recovery.RecoverPanic()
	for {
		line, err := term.ReadPassword(int(os.Stdin.Fd()))
		if err != nil {
			return
		}
		if text := strings.TrimSpace(string(line)); text != "" {
			lines <- text
		}
	}
}

func (a *app) printAuthorizationPrompt(progress login.Progress) {
	if progress.AuthorizationPrompt == nil {
		return
	}
	qrCode, err := qrcode.RenderText(progress.URI, a.UsesColor())
	if err != nil || progress.InBrowser {
		a.PrintLine("To log in to %s, open:\n\n%s\n", progress.Server, progress.URI)
	} else {
		a.PrintLine("Scan this to log in to %s:\n", progress.Server)
		fmt.Fprintln(a.Stdout, qrCode)
		a.PrintLine("Or open: %s", progress.URI)
	}
	if progress.UserCode != "" {
		a.PrintLine("Code:    %s", progress.UserCode)
	}
}

func (a *app) printProgress(progress login.Progress) {
	switch {
	case a.JSON:
		a.PrintJSON(progress)
	case progress.Success != nil:
		a.PrintLine("%s It has %s.", progress.Message, termtext.FormatCount(progress.ToolCount, "tool"))
	default:
		a.printAuthorizationPrompt(progress)
		a.PrintLine("The login is pending. In %d s, run:\n  %s", progress.PollAfter, progress.PollCommand)
	}
}
