package steps

import (
	"cmp"
	"context"
	"errors"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
	"mcp-connect/internal/config"
	"mcp-connect/internal/platform/failpoint"
)

// The events of a refresh.
const (
	Stale Event = "stale"
	Fresh Event = "fresh"
	// NotLoaded occurs in a resumed run, whose process has not read the credential.
	NotLoaded Event = "unread"
)

// Refresh replaces an access token. Concurrent processes cause one token exchange.
type Refresh struct {
	Account
	Data AccountData

	// StaleToken is the access token that expired or was rejected.
	StaleToken string
	// Current is the credential to use afterwards; nil after a logout.
	Current *auth.Credential
	// Unsaved is set while Current exists only in this process.
	Unsaved bool
}

// AccountData is the journaled data of a refresh or a logout.
type AccountData struct {
	Server config.Selector `json:"server"`
	// StaleTokenVersion identifies the stale token to a resumed refresh, which has no StaleToken.
	StaleTokenVersion string `json:"replacing,omitempty"`
}

// Record returns the data to journal.
func (r *Refresh) Record() any { return &r.Data }

// ReloadCredential checks whether another process refreshed the token while this one waited for the lock.
func (r *Refresh) ReloadCredential(ctx context.Context) (event Event, err error) {
	if r.Current, err = r.Active.LoadValue(ctx); err != nil {
		return "", err
	}
	c := r.Current
	if c == nil || !c.IsRefreshable() {
		return Fresh, nil
	}
	isStale := c.AccessToken == r.StaleToken || getTokenVersion(c) == r.Data.StaleTokenVersion
	if !isStale && !c.NeedsRefresh() {
		return Fresh, nil
	}
	r.Data.StaleTokenVersion = getTokenVersion(c)
	return Stale, nil
}

// getTokenVersion returns an identifier of c's token that contains no secret.
func getTokenVersion(c *auth.Credential) string {
	return c.LoginID + "@" + c.RefreshedAt.UTC().Format(time.RFC3339Nano)
}

// ExchangeToken redeems the refresh token and stores the result in the same step. A kill between the
// two loses the login, so no journal write separates them.
func (r *Refresh) ExchangeToken(ctx context.Context) (Event, error) {
	previous := r.Current
	if previous == nil {
		return NotLoaded, nil
	}
	provider, err := r.GetProvider(ctx)
	if err != nil {
		return "", err
	}
	if previous.RefreshToken != "" { // it may be single-use, so first check that its successor can be stored
		if err := r.Active.CheckUpdate(ctx); err != nil {
			return "", err
		}
	}
	ctx = context.WithoutCancel(ctx)
	refreshed, err := provider.RefreshCredential(ctx, previous)
	if errors.Is(err, apperror.AuthExpired) {
		r.Current = &auth.Credential{
			LoginID: previous.LoginID, Source: previous.Source, Scope: previous.Scope,
			RejectionReason: auth.GetReason(err),
		}
		_ = r.Active.UpdateValue(ctx, r.Current) // if this fails, the next refresh is rejected again
	}
	if err != nil {
		return "", err
	}
	failpoint.MarkPoint("refresh", "spent")
	refreshed.LoginID = previous.LoginID
	refreshed.Source = previous.Source
	refreshed.RefreshedAt = time.Now()
	refreshed.RefreshToken = cmp.Or(refreshed.RefreshToken, previous.RefreshToken)
	r.Current = refreshed
	saveErr := r.Active.UpdateValue(ctx, refreshed)
	r.Unsaved = saveErr != nil
	return Done, nil
}

// SaveCredential retries the write if it failed in ExchangeToken.
func (r *Refresh) SaveCredential(ctx context.Context) (Event, error) {
	if r.Current == nil {
		return NotLoaded, nil
	}
	if r.Unsaved {
		if err := saveWithRetry(ctx, r.Active, r.Current); err != nil {
			return "", err
		}
	}
	r.Unsaved = false
	return Done, nil
}
