package steps

import (
	"context"
	"errors"
	"slices"
	"testing"

	"mcp-connect/internal/auth"
	"mcp-connect/internal/auth/credentials"
)

// A fakeRevoker records the logins that it revokes, and fails for the login ID "irrevocable".
type fakeRevoker struct {
	auth.Provider
	revokedIDs []string
}

func (f *fakeRevoker) RevokeCredential(_ context.Context, credential *auth.Credential) error {
	if credential.LoginID == "irrevocable" {
		return auth.NewStatusError(400, "")
	}
	f.revokedIDs = append(f.revokedIDs, credential.LoginID)
	return nil
}

func newTestAccount(t *testing.T, provider auth.Provider) Account {
	return Account{
		Slots:        auth.NewSlots(credentials.New(t.TempDir(), credentials.File), "docs"),
		GetProvider:  func(context.Context) (auth.Provider, error) { return provider, nil },
		NotifyChange: func(context.Context) {},
	}
}

func assertReplacedCount(t *testing.T, account Account, expected int) {
	t.Helper()
	if slots, err := account.ListReplacedSlots(); err != nil || len(slots) != expected {
		t.Errorf("%d replaced credentials (error %v), expected %d", len(slots), err, expected)
	}
}

func TestLogoutRevokesActiveGrantDespiteIrrevocableReplacedGrant(t *testing.T) {
	t.Parallel()
	provider := new(fakeRevoker)
	account := newTestAccount(t, provider)
	for _, loginID := range []string{"irrevocable", "replaced", "active"} {
		login := Login{Account: account}
		credential := &auth.Credential{LoginID: loginID, AccessToken: "token"}
		if err := login.promoteCredential(t.Context(), credential); err != nil {
			t.Fatal(err)
		}
	}
	logOut := func(force bool) {
		t.Helper()
		job := Logout{Account: account, Force: force, EvictCache: func() {}}
		_, revokeErr := job.RevokeGrants(t.Context())
		_, clearErr := job.ClearCredentials(t.Context())
		if err := errors.Join(revokeErr, clearErr); err != nil || job.RevocationError == nil {
			t.Fatalf("error is %v and RevocationError is %v, expected only the latter", err, job.RevocationError)
		}
	}

	logOut(false)
	if expected := []string{"active", "replaced"}; !slices.Equal(provider.revokedIDs, expected) {
		t.Errorf("revoked %v, expected %v", provider.revokedIDs, expected)
	}
	if _, isStored := account.Active.FindStore(); isStored {
		t.Error("the active credential remains")
	}
	assertReplacedCount(t, account, 1)

	logOut(true)
	assertReplacedCount(t, account, 0)
}

func TestRetainForLogoutSkipsCredentialsWithNothingToRevoke(t *testing.T) {
	t.Parallel()
	revocable := &auth.Client{RevokeURL: "http://127.0.0.1/revoke"}
	for name, test := range map[string]struct {
		credential    auth.Credential
		expectedCount int
	}{
		"user grant":             {auth.Credential{Source: auth.SourceAuthorizationCode, Client: revocable}, 1},
		"no revocation endpoint": {auth.Credential{Source: auth.SourceAuthorizationCode, Client: &auth.Client{}}, 0},
		"client credentials":     {auth.Credential{Source: auth.SourceClientCredentials, Client: revocable}, 0},
		"client credentials with a refresh token": {
			auth.Credential{Source: auth.SourceClientCredentials, Client: revocable, RefreshToken: "refresh"}, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			account := newTestAccount(t, nil)
			test.credential.LoginID = "id"
			test.credential.AccessToken = "token"
			if err := account.retainForLogout(t.Context(), &test.credential); err != nil {
				t.Fatal(err)
			}
			assertReplacedCount(t, account, test.expectedCount)
		})
	}
}
