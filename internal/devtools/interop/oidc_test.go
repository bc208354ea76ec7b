//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"mcp-connect/internal/devtools/harness"
)

// newOIDCFixture returns a fixture whose authorization server is oidc-provider.
func newOIDCFixture(t *testing.T) loginFixture {
	t.Helper()
	home := harness.New(t)
	return newLoginFixture(t, home, startNodeServer(t, home, resolvePath(t, "testdata/provider.mjs")))
}

func TestOIDCLoginRefreshLogout(t *testing.T) {
	t.Parallel()
	for _, method := range []struct {
		name, grant, page string
		flags             []string
	}{
		{name: "code", grant: "authorization_code", page: "You are logged in to notes"},
		{
			name: "device", grant: "urn:ietf:params:oauth:grant-type:device_code",
			page: "Sign-in Success", flags: []string{"--device"},
		},
	} {
		t.Run(method.name, func(t *testing.T) {
			t.Parallel()
			f := newOIDCFixture(t)
			f.assertLoginRequired("before the login")

			login := f.startLogin(method.flags...)
			assertPageContains(t, approveLogin(t, login.GetString("verification_uri")), method.page)
			f.waitForCallbackServerExit(login)
			assertEqual(t, "tools", f.completeLogin(login).AssertSuccess().ParseStdout().GetString("tool_count"), "1")
			f.assertLoggedIn("user")

			// Refresh twice, because the provider rotates refresh tokens and revokes a grant if one is
			// reused.
			for range 2 {
				f.expireAccessTokens()
				f.assertLoggedIn("user after a refresh")
			}
			grants := `{"grants":["` + method.grant + `","refresh_token","refresh_token"],`
			assertEqual(t, "while logged in", f.getTokenStats(), harness.JSON(grants+`"access":1,"refresh":1}`))

			f.RunCommand("mcp-connect", "logout", "notes").AssertSuccess()
			assertEqual(t, "after the logout", f.getTokenStats(), harness.JSON(grants+`"access":0,"refresh":0}`))
			f.assertLoginRequired("a call after the logout")
		})
	}
}

func TestOIDCLoginInChromium(t *testing.T) {
	t.Parallel()
	f := newOIDCFixture(t)
	// With go test -artifacts, the screenshots are kept.
	resolveConsent := func(login harness.JSON, decision string) string {
		defer f.waitForCallbackServerExit(login)
		chromium := findProgram(t, "chromium")
		return f.WithEnv("PATH="+os.Getenv("PATH")).
			RunCommand(findProgram(t, "node"), resolvePath(t, "testdata/browser.mjs"),
				chromium, login.GetString("verification_uri"), decision,
				filepath.Join(t.ArtifactDir(), decision+".png")).AssertSuccess().Stdout
	}

	denied := f.startLogin()
	assertPageContains(t, resolveConsent(denied, "deny"), "The login to notes was denied")
	assertEqual(t, "a poll after the denial", f.completeLogin(denied).AssertExitCode(1).ParseStderr().GetString("code"),
		"LOGIN_DENIED")

	approved := f.startLogin()
	assertPageContains(t, resolveConsent(approved, "approve"), "You are logged in to notes")
	f.assertLoggedIn("user")

	client := regexp.MustCompile(`client_id=[^&]+`)
	assertEqual(t, "the second login's client", client.FindString(approved.GetString("verification_uri")),
		client.FindString(denied.GetString("verification_uri")))
}
