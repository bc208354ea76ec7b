// Package auth defines the stored types of a login, and the Provider interface that obtains, refreshes and
// revokes credentials.
package auth

import (
	"context"
	"crypto/subtle"
	"net/url"
	"strings"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config"
)

// A Provider is the client of one kind of authorization server. It is stateless: the Attempt or Credential
// that it returns contains everything that later calls need.
type Provider interface {
	// BeginLogin starts a login. If no user interaction is needed, the result has Granted set.
	BeginLogin(ctx context.Context) (*Attempt, error)
	// RedeemGrant makes one token request for attempt. It returns a *PendingError until the user has
	// decided, and apperror.LoginDenied or apperror.LoginExpired if the grant was not issued.
	RedeemGrant(ctx context.Context, attempt *Attempt) (*Credential, error)
	// RefreshCredential returns new tokens for c, or apperror.AuthExpired if the grant is invalid.
	RefreshCredential(ctx context.Context, c *Credential) (*Credential, error)
	// RevokeCredential revokes the grant of c. It succeeds if the grant is already invalid.
	RevokeCredential(ctx context.Context, c *Credential) error
}

// An Attempt is a login in progress. It contains secrets.
type Attempt struct {
	SessionID string        `json:"session"`
	UserCode  string        `json:"user_code,omitempty"`
	URI       string        `json:"uri,omitempty"` // the page that the user opens
	Interval  time.Duration `json:"interval,omitempty"`
	ExpiresAt time.Time     `json:"expires_at,omitzero"`

	// Server is stored here because its URL may have a query, which must not be written to the journal.
	Server config.Selector `json:"server"`

	// The device grant sets DeviceCode; the authorization code grant sets Browser.
	DeviceCode string        `json:"device_code,omitempty"`
	Browser    *BrowserState `json:"browser,omitempty"`
	Client     *Client       `json:"client,omitempty"`
	Scope      string        `json:"scope,omitempty"`

	// Granted is the issued credential, which is not used until it has been verified.
	Granted *Credential `json:"granted,omitempty"`
}

// BrowserState is the state of an Attempt that uses the authorization code grant.
type BrowserState struct {
	State          string `json:"state"`
	Verifier       string `json:"verifier"`
	RequiresIssuer bool   `json:"needs_issuer,omitempty"`
	// CallbackQuery is the query of the redirect, or nil until it is received.
	CallbackQuery url.Values `json:"answer,omitempty"`
}

// MatchesState reports whether query has exactly one state parameter, equal to b.State.
func (b *BrowserState) MatchesState(query url.Values) bool {
	return b != nil && len(query["state"]) == 1 &&
		subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(b.State)) == 1
}

// A Client is a client registration at one authorization server. It is stored with its tokens, so that
// they are sent only to their issuer.
type Client struct {
	Issuer    string `json:"issuer"`
	TokenURL  string `json:"token_url"`
	RevokeURL string `json:"revoke_url,omitempty"`
	Resource  string `json:"resource,omitempty"`

	ID          string   `json:"id"`
	Secret      string   `json:"secret,omitempty"` // set by dynamic registration, never from the config
	AuthMethod  string   `json:"method"`
	RedirectURI string   `json:"redirect_uri,omitempty"`
	GrantTypes  []string `json:"grants,omitempty"`
	// RepeatsID is set if the server requires client_id in the form of a request with Basic authentication.
	RepeatsID bool     `json:"repeats_id,omitempty"`
	Scopes    []string `json:"scopes,omitempty"` // those that dynamic registration covers
}

// PendingError reports that the user has not yet approved or denied a login.
type PendingError struct {
	SlowDown   bool
	RetryAfter time.Duration
	Stage      string // the server's name for the user's current step
}

func (*PendingError) Error() string { return "authorization pending" }

// A Source is the method by which a credential was obtained.
type Source string

// The sources, as status reports them.
const (
	SourceNone              Source = "none"
	SourceDeviceCode        Source = "device"
	SourceAuthorizationCode Source = "authorization_code"
	SourceClientCredentials Source = "client_credentials"
	SourceAPIKey            Source = "legacy_api_key"
)

// refreshMargin is the time before expiry at which a token is refreshed.
const refreshMargin = time.Minute

// A Credential contains the tokens of a login. An empty AccessToken marks an invalid grant; the record is
// retained so that no process retries the refresh.
type Credential struct {
	// LoginID identifies the login. A refresh preserves it.
	LoginID      string    `json:"login"`
	Source       Source    `json:"source"`
	AccessToken  string    `json:"access_token,omitempty"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Scope        string    `json:"scope,omitempty"`
	ExpiresAt    time.Time `json:"expires_at,omitzero"`
	RefreshedAt  time.Time `json:"refreshed_at,omitzero"`
	Client       *Client   `json:"client,omitempty"`
	// RejectionReason is the authorization server's sanitized reason for an invalid grant.
	RejectionReason string `json:"rejection_reason,omitempty"`
}

// NeedsRefresh reports whether c should be refreshed before use.
func (c *Credential) NeedsRefresh() bool {
	margin := refreshMargin
	if !c.RefreshedAt.IsZero() {
		// Otherwise a short-lived token would be refreshed on every use.
		margin = min(margin, c.ExpiresAt.Sub(c.RefreshedAt)/2)
	}
	return !c.ExpiresAt.IsZero() && time.Until(c.ExpiresAt) <= margin
}

// ListScopes returns the granted scopes.
func (c *Credential) ListScopes() []string { return strings.Fields(c.Scope) }

// IsUsable reports whether c has an unexpired access token.
func (c *Credential) IsUsable() bool {
	return c.AccessToken != "" && (c.ExpiresAt.IsZero() || time.Now().Before(c.ExpiresAt))
}

// IsRefreshable reports whether a Provider can refresh c.
func (c *Credential) IsRefreshable() bool {
	return c.RefreshToken != "" || c.Source == SourceClientCredentials && c.Client != nil
}

// ComputeExpiry returns the current time plus seconds, or the zero time if seconds is not positive.
func ComputeExpiry(seconds float64) time.Time {
	if seconds <= 0 {
		return time.Time{}
	}
	return time.Now().Add(ConvertSeconds(seconds))
}

// ConvertSeconds converts seconds to a duration, clamped to the range from 0 to 100 years.
func ConvertSeconds(seconds float64) time.Duration {
	const century = 100 * 365 * 24 * 60 * 60
	return time.Duration(min(max(seconds, 0), century) * float64(time.Second))
}

// Errors that every Provider returns.
var (
	ErrDenied = apperror.New(apperror.LoginDenied, apperror.StageLogin, "the login was denied").
			WithAction("log in again, and approve it")
	ErrExpired = apperror.New(apperror.LoginExpired, apperror.StageLogin,
		"the login expired before it was finished").
		WithAction("log in again")
	ErrMalformedResponse = apperror.New(apperror.LoginFailed, apperror.StageLogin,
		"the authorization server's response is malformed").
		WithAction("try again later")
	ErrInvalidGrant = apperror.New(apperror.AuthExpired, apperror.StageCredentials,
		"the login has expired or was revoked").
		WithAction("log in again")
)
