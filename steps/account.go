package steps

import (
	"context"
	"os"

	"mcp-connect/internal/auth"
	"mcp-connect/internal/platform/retry"
)

// An Account is the stored credentials and the authorization server of a login, refresh or logout.
type Account struct {
	auth.Slots
	// GetProvider is called only when a request to the authorization server is needed.
	GetProvider func(context.Context) (auth.Provider, error)
	// QRDirectory contains the QR code of the pending login, if there is one.
	QRDirectory string
	// NotifyChange signals to other processes that the login has changed.
	NotifyChange func(context.Context)
}

// hasGrant reports whether c has a grant at the server that may still be valid.
func hasGrant(c *auth.Credential) bool {
	return c != nil && c.Source != auth.SourceAPIKey && c.AccessToken != ""
}

// needsLaterRevocation reports whether c must be kept for logout when it goes out of use. A
// client-credentials token without a refresh token is left to expire, as it is after each refresh.
func needsLaterRevocation(c *auth.Credential) bool {
	if c.Client != nil && c.Client.RevokeURL == "" {
		return false
	}
	return c.Source != auth.SourceClientCredentials || c.RefreshToken != ""
}

// retainForLogout stores a credential that is going out of use, so that logout revokes it.
// Revoking it now could end its successor: some servers put all of a client's tokens in one grant.
func (a Account) retainForLogout(ctx context.Context, c *auth.Credential) error {
	if !hasGrant(c) || !needsLaterRevocation(c) {
		return nil
	}
	return a.GetReplacedSlot(c).SaveValue(ctx, c)
}

func (a Account) revokeGrant(ctx context.Context, c *auth.Credential) error {
	if !hasGrant(c) {
		return nil
	}
	provider, err := a.GetProvider(ctx)
	if err != nil {
		return err
	}
	return provider.RevokeCredential(ctx, c)
}

func (a Account) clearPending(ctx context.Context) error {
	_ = os.RemoveAll(a.QRDirectory) // a stale QR code is harmless
	return a.Pending.DeleteValue(ctx)
}

// discardPending deletes the login in progress. A token that it was granted is revoked, or retained
// for logout if the revocation fails.
func (a Account) discardPending(ctx context.Context) error {
	attempt, _ := a.Pending.LoadValue(ctx)
	if attempt == nil || attempt.Granted == nil {
		return a.clearPending(ctx)
	}
	active, err := a.Active.LoadValue(ctx)
	if err == nil && (active == nil || active.LoginID != attempt.Granted.LoginID) {
		if err := a.revokeGrant(ctx, attempt.Granted); err != nil {
			_ = a.retainForLogout(ctx, attempt.Granted) // a failed write must not block the next login
		}
	}
	return a.clearPending(ctx)
}

// saveWithRetry writes value to slot in at most 3 attempts, with backoff. It ignores cancellation of
// ctx, because value contains the only copy of a token.
func saveWithRetry[T any](ctx context.Context, slot auth.Slot[T], value *T) (err error) {
	const maxAttemptCount = 3
	backoff := retry.NewBackoff()
	for range maxAttemptCount {
		backoff.WaitForAttempt(context.WithoutCancel(ctx), 0)
		if err = slot.UpdateValue(ctx, value); err == nil {
			return nil
		}
	}
	return err
}
