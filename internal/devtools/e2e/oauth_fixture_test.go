package e2e

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// An oauthFixture has the server docs, with standard OAuth. Its cleanup function checks
// that no callback server is running and that no secret has leaked.
type oauthFixture struct{ *presetFixture }

func newOAuthFixture(t *testing.T, oauth mockserver.OAuthOptions) oauthFixture {
	t.Helper()
	return newOAuthFixtureWithOptions(t, mockserver.Options{OAuth: &oauth})
}

func newOAuthFixtureWithOptions(t *testing.T, opts mockserver.Options) oauthFixture {
	t.Helper()
	fixture := oauthFixture{newPresetFixture(t, opts)}
	fixture.configureAuth(nil)
	t.Cleanup(func() {
		if t.Failed() { // perhaps in the middle of a login
			fixture.runJSON("logout", "docs", "--force")
		}
		fixture.WaitForCallbackServers(0)
		fixture.assertNoSecretLeaked(nil)
	})
	return fixture
}

func (f oauthFixture) withVariables(variables ...string) oauthFixture {
	return oauthFixture{f.presetFixture.withVariables(variables...)}
}

func (f oauthFixture) configureAuth(auth *config.Auth) {
	f.WriteConfig(map[string]config.Entry{"docs": {URL: f.service.GetURL(), Auth: auth}})
}

func (f oauthFixture) runJSON(args ...string) harness.Result {
	f.t.Helper()
	return f.RunCommand(slices.Concat([]string{"mcp-connect"}, args, []string{"--json"})...)
}

func (f oauthFixture) startBridge() *harness.Agent {
	f.t.Helper()
	agent := f.StartAgent("mcp-connect", "mcp", "docs")
	agent.Initialize()
	return agent
}

func (f oauthFixture) beginLogin(flags ...string) harness.JSON {
	f.t.Helper()
	return f.runJSON(append([]string{"login", "docs", "--no-wait"}, flags...)...).AssertSuccess().ParseStdout()
}

// runFailingLogin returns the error of a login that cannot start.
func (f oauthFixture) runFailingLogin() harness.JSON {
	f.t.Helper()
	return f.runJSON("login", "docs", "--no-wait").AssertExitCode(1).ParseStderr()
}

func (f oauthFixture) pollLogin(login harness.JSON, flags ...string) harness.Result {
	f.t.Helper()
	return f.runJSON(append([]string{"login", "poll", "--session", login.GetString("login_session_id")}, flags...)...)
}

// grantConsent returns the URL to which the browser is redirected after the user consents.
func (f oauthFixture) grantConsent(login harness.JSON) string {
	f.t.Helper()
	redirect, err := f.service.GrantConsent(login.GetString("verification_uri"))
	harness.AssertNoError(f.t, err)
	return redirect
}

func (f oauthFixture) pasteRedirectURL(login harness.JSON, address string) harness.Result {
	f.t.Helper()
	return f.RunWithInput(address+"\n", "mcp-connect", "login", "poll", "--session",
		login.GetString("login_session_id"), "--redirect-url", "-", "--json")
}

// assertPage requests address, follows redirects, and checks the status and headline of the final page.
func (f oauthFixture) assertPage(address string, status int, headline string) {
	f.t.Helper()
	browser := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: harness.WaitTimeout}
	resp, err := browser.Get(address)
	harness.AssertNoError(f.t, err)
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	harness.AssertNoError(f.t, err)
	if resp.StatusCode != status || !strings.Contains(string(page), headline) {
		f.t.Fatalf("expected HTTP %d and %q, got %d and\n%s", status, headline, resp.StatusCode, page)
	}
}

func (f oauthFixture) approveInBrowser(login harness.JSON) {
	f.t.Helper()
	f.assertPage(login.GetString("verification_uri"), http.StatusOK, "You are logged in to "+login.GetString("server"))
}

// logIn completes a browser login, and returns the output of `login --no-wait`.
func (f oauthFixture) logIn() harness.JSON {
	f.t.Helper()
	login := f.beginLogin()
	f.approveInBrowser(login)
	return login
}

func (f oauthFixture) assertCallSucceeds() {
	f.t.Helper()
	assertContains(f.t, f.runJSON("call", "docs", "add", `{"a":40,"b":2}`).AssertSuccess().Stdout, "42")
}

// withOpener puts an xdg-open on the PATH, and returns a function that lists the arguments
// that xdg-open has received.
func (f oauthFixture) withOpener() (_ oauthFixture, opened func() []string) {
	if runtime.GOOS != "linux" {
		f.t.Skip("only on Linux is the browser opened by xdg-open")
	}
	dir := f.t.TempDir()
	log := filepath.Join(dir, "opened")
	writeFixture(f.t, log, "")
	script := "#!/bin/sh\nprintf '%s\\n' \"$@\" >>\"$OPENED\"\n"
	harness.AssertNoError(f.t, os.WriteFile(filepath.Join(dir, "xdg-open"), []byte(script), 0o700))
	return f.withVariables("PATH="+dir, "OPENED="+log), func() []string { return strings.Fields(readFile(f.t, log)) }
}

// getAuthorizationParameter returns the query parameter name of login's authorization URL.
func getAuthorizationParameter(login harness.JSON, name string) string {
	_, query, _ := strings.Cut(login.GetString("verification_uri"), "?")
	values, _ := url.ParseQuery(query)
	return values.Get(name)
}

// setQueryParameter returns address with one parameter changed, or removed if no value is given.
func setQueryParameter(t *testing.T, address, name string, values ...string) string {
	t.Helper()
	parsedURL, err := url.Parse(address)
	harness.AssertNoError(t, err)
	query := parsedURL.Query()
	query[name] = values
	parsedURL.RawQuery = query.Encode()
	return parsedURL.String()
}

// listenOnRedirectPort listens on the port of a redirect URI, as soon as that is free.
func listenOnRedirectPort(t *testing.T, redirectURI string) (listener net.Listener) {
	t.Helper()
	parsedURL, err := url.Parse(redirectURI)
	harness.AssertNoError(t, err)
	harness.WaitUntil(t, "the port of "+redirectURI, func() bool {
		listener, err = net.Listen("tcp", parsedURL.Host)
		return err == nil
	})
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}
