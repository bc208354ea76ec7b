//go:build interop

package interop

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"mcp-connect/internal/auth/oauth"
	"mcp-connect/internal/devtools/harness"
)

// A loginFixture is a home with the server "notes", which requires a login and has the tool and the routes
// that testdata/provider.mjs describes.
type loginFixture struct {
	*harness.Home
	t      *testing.T
	origin string
}

func newLoginFixture(t *testing.T, home *harness.Home, origin string) loginFixture {
	t.Helper()
	home = home.WithEnv("MCP_CONNECT_CREDENTIAL_STORE=file")
	home.RunCommand("mcp-connect", "add", "notes", origin+"/mcp").AssertSuccess()
	return loginFixture{Home: home, t: t, origin: origin}
}

func (f loginFixture) startLogin(flags ...string) harness.JSON {
	f.t.Helper()
	return f.RunCommand(append([]string{"mcp-connect", "login", "notes", "--no-wait", "--json"}, flags...)...).
		AssertSuccess().ParseStdout()
}

func (f loginFixture) completeLogin(login harness.JSON) harness.Result {
	f.t.Helper()
	return f.RunCommand(append(f.SplitCommandLine(login.GetString("poll_command")), "--wait")...)
}

func (f loginFixture) callWhoami() harness.Result {
	f.t.Helper()
	return f.RunCommand("mcp-connect", "call", "notes", "whoami", "--json")
}

func (f loginFixture) assertLoggedIn(description string) {
	f.t.Helper()
	assertEqual(f.t, description, f.callWhoami().AssertSuccess().ParseStdout().GetString("content.0.text"), "ada")
}

func (f loginFixture) assertLoginRequired(description string) {
	f.t.Helper()
	assertEqual(f.t, description, f.callWhoami().AssertExitCode(5).ParseStderr().GetString("code"), "LOGIN_REQUIRED")
}

func (f loginFixture) getTokenStats() harness.JSON {
	f.t.Helper()
	resp, err := http.Get(f.origin + "/tokens")
	harness.AssertNoError(f.t, err)
	return harness.JSON(readBody(f.t, resp))
}

func (f loginFixture) expireAccessTokens() {
	f.t.Helper()
	resp, err := http.Post(f.origin+"/expire", "", nil)
	harness.AssertNoError(f.t, err)
	readBody(f.t, resp)
}

// waitForCallbackServerExit waits until nothing listens at the redirect URI of login, if it has one.
func (f loginFixture) waitForCallbackServerExit(login harness.JSON) {
	f.t.Helper()
	uri, err := url.Parse(login.GetString("verification_uri"))
	harness.AssertNoError(f.t, err)
	redirect := uri.Query().Get("redirect_uri")
	harness.WaitUntil(f.t, "the callback server to exit", func() bool {
		return redirect == "" || !oauth.IsListening(redirect)
	})
}

func readBody(t *testing.T, resp *http.Response) string {
	t.Helper()
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	harness.AssertNoError(t, err)
	return string(data)
}

// approveLogin submits each of the provider's forms as the user ada, and returns the
// first page that has none.
func approveLogin(t *testing.T, uri string) string {
	t.Helper()
	action := regexp.MustCompile(`<form[^>]* action="([^"]+)"`)
	hidden := regexp.MustCompile(`<input type="hidden" name="([^"]+)" value="([^"]*)"`)
	jar, err := cookiejar.New(nil)
	harness.AssertNoError(t, err)
	browser := &http.Client{Jar: jar}
	resp, err := browser.Get(uri)
	for range 10 {
		harness.AssertNoError(t, err)
		page := readBody(t, resp)
		form := action.FindStringSubmatch(page)
		if form == nil {
			return page
		}
		fields := url.Values{"login": {"ada"}, "password": {"any"}}
		for _, input := range hidden.FindAllStringSubmatch(page, -1) {
			fields.Set(input[1], html.UnescapeString(input[2]))
		}
		resp, err = browser.PostForm(html.UnescapeString(form[1]), fields)
	}
	t.Fatal("the provider still shows a form after 10 submissions")
	return ""
}

func assertPageContains(t *testing.T, page, text string) {
	t.Helper()
	if !strings.Contains(page, text) {
		t.Fatalf("the page does not contain %q:\n%s", text, page)
	}
}
