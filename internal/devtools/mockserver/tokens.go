package mockserver

import (
	"cmp"
	"crypto/rand"
	"slices"
	"sync"
	"time"
)

// A grant is one login, with all tokens derived from it by refresh.
type grant struct {
	grantParams
	refreshToken string // the current refresh token; earlier ones are invalid
	revoked      bool
}

// grantParams are the client ID and scope of a grant. They are empty for a Shiliu login.
type grantParams struct{ clientID, scope string }

type accessToken struct {
	grant     *grant
	expiresAt time.Time
}

type tokenPair struct {
	access, refresh string
	lifetime        time.Duration
}

// GrantStats counts grants and refresh requests.
type GrantStats struct {
	IssuedCount  int // logins redeemed for tokens
	ActiveCount  int // issued grants that are not revoked
	RefreshCount int // refresh tokens exchanged
	ReuseCount   int // rotated refresh tokens presented again
}

// A tokenStore issues and validates credentials for both login protocols.
type tokenStore struct {
	minTokenLength int
	noRotation     bool

	mu            sync.Mutex
	lifetime      time.Duration
	rejectNew     bool
	accessTokens  map[string]accessToken
	refreshTokens map[string]*grant // includes rotated tokens, to detect their reuse
	apiKeys       map[string]bool
	secrets       []string
	stats         GrantStats
}

func newTokenStore(lifetime time.Duration, minLength int, noRotation bool) *tokenStore {
	return &tokenStore{
		lifetime: lifetime, minTokenLength: minLength, noRotation: noRotation,
		accessTokens: map[string]accessToken{}, refreshTokens: map[string]*grant{}, apiKeys: map[string]bool{},
	}
}

// NewAPIKey issues a key that the MCP endpoint accepts as a bearer token.
func (s *tokenStore) NewAPIKey() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := s.generateSecret("key", 0)
	s.apiKeys[key] = true
	return key
}

// ListSecrets returns every token, key, code and client secret that was ever issued,
// and every verifier and assertion that was received.
func (s *tokenStore) ListSecrets() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.secrets)
}

// GetGrantStats returns the counts so far.
func (s *tokenStore) GetGrantStats() GrantStats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

// SetTokenLifetime changes the lifetime of access tokens issued from now on.
func (s *tokenStore) SetTokenLifetime(lifetime time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lifetime = lifetime
}

// RejectNewTokens sets whether the MCP endpoint rejects the access tokens issued from now on.
func (s *tokenStore) RejectNewTokens(reject bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rejectNew = reject
}

// ExpireAccessTokens expires every access token immediately. Refreshing still works.
func (s *tokenStore) ExpireAccessTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.accessTokens)
}

// RevokeAll revokes every grant and API key.
func (s *tokenStore) RevokeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.apiKeys)
	for _, g := range s.refreshTokens {
		s.revokeGrant(g)
	}
}

func (s *tokenStore) validateToken(bearer string) (scope string, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	token, ok := s.accessTokens[bearer]
	if !ok {
		return "", s.apiKeys[bearer]
	}
	return token.grant.scope, !token.grant.revoked && time.Now().Before(token.expiresAt)
}

// getGrantParams returns the grant parameters of a current or rotated refresh token.
func (s *tokenStore) getGrantParams(refreshToken string) grantParams {
	s.mu.Lock()
	defer s.mu.Unlock()
	if g := s.refreshTokens[refreshToken]; g != nil {
		return g.grantParams
	}
	return grantParams{}
}

// recordSecret adds a client-generated secret to the result of ListSecrets.
func (s *tokenStore) recordSecret(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if secret != "" {
		s.secrets = append(s.secrets, secret)
	}
}

// newSecret issues a code or a client secret, which is not accepted as a bearer token.
func (s *tokenStore) newSecret(kind string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.generateSecret(kind, 0)
}

func (s *tokenStore) newGrant(params grantParams) tokenPair {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.IssuedCount++
	s.stats.ActiveCount++
	return s.issueTokens(&grant{grantParams: params})
}

// rotateTokens exchanges a refresh token for new tokens. Reusing a rotated token revokes its grant.
func (s *tokenStore) rotateTokens(refreshToken string) (tokenPair, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.refreshTokens[refreshToken]
	if g == nil {
		return tokenPair{}, false
	}
	if refreshToken != g.refreshToken {
		s.stats.ReuseCount++
		s.revokeGrant(g)
	}
	if g.revoked {
		return tokenPair{}, false
	}
	s.stats.RefreshCount++
	pair := s.issueTokens(g)
	if s.noRotation {
		g.refreshToken = refreshToken
		pair.refresh = ""
	}
	return pair, true
}

// revokeToken revokes the grant of a refresh or access token, if it has one.
func (s *tokenStore) revokeToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if g := cmp.Or(s.refreshTokens[token], s.accessTokens[token].grant); g != nil {
		s.revokeGrant(g)
	}
}

// The methods below require b.mu to be held.

func (s *tokenStore) issueTokens(g *grant) tokenPair {
	pair := tokenPair{
		access:  s.generateSecret("access", s.minTokenLength),
		refresh: s.generateSecret("refresh", s.minTokenLength), lifetime: s.lifetime,
	}
	g.refreshToken = pair.refresh
	s.refreshTokens[pair.refresh] = g
	if !s.rejectNew {
		s.accessTokens[pair.access] = accessToken{grant: g, expiresAt: time.Now().Add(s.lifetime)}
	}
	return pair
}

func (s *tokenStore) revokeGrant(g *grant) {
	if !g.revoked {
		g.revoked = true
		s.stats.ActiveCount--
	}
}

func (s *tokenStore) generateSecret(kind string, minLength int) string {
	secret := []byte(kind + "_" + rand.Text())
	for len(secret) < minLength {
		secret = append(secret, rand.Text()...)
	}
	s.secrets = append(s.secrets, string(secret))
	return string(secret)
}
