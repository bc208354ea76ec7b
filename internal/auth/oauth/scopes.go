package oauth

import (
	"context"
	"slices"

	"mcp-connect/internal/auth"
)

const offlineAccess = "offline_access"

// selectScopes returns the first non-empty list among the configured scopes, those of challenge and those
// of the resource metadata, plus challenge.StepUpScopes.
func (p *Provider) selectScopes(challenge *auth.Challenge, metadata *serverMetadata) []string {
	if challenge == nil {
		challenge = new(auth.Challenge)
	}
	for _, scopes := range [][]string{p.config.Scopes, challenge.Scopes} {
		if len(scopes) > 0 {
			return auth.MergeUnique(scopes, challenge.StepUpScopes)
		}
	}
	return auth.MergeUnique(metadata.resourceScopes, challenge.StepUpScopes)
}

// addOfflineAccess adds offline_access to scopes if it is supported. An empty list stays empty, because any
// scope parameter replaces the authorization server's default scopes.
func addOfflineAccess(scopes []string, metadata *serverMetadata) []string {
	if len(scopes) == 0 || !slices.Contains(metadata.ScopesSupported, offlineAccess) {
		return scopes
	}
	return auth.MergeUnique(scopes, []string{offlineAccess})
}

// needsConsentPrompt reports whether to send prompt=consent. OpenID Connect requires it for offline_access
// unless the client has prior consent, but some providers then require an administrator's approval. So it is
// sent only if no client_id is configured, or if the active login has no refresh token.
func (p *Provider) needsConsentPrompt(ctx context.Context, scopes []string) bool {
	if !slices.Contains(scopes, offlineAccess) {
		return false
	}
	if p.config.ClientID == "" {
		return true
	}
	active, _ := p.ActiveLogin.LoadValue(ctx) // a new login replaces an unreadable one
	return active != nil && active.Source == auth.SourceAuthorizationCode &&
		active.AccessToken != "" && active.RefreshToken == ""
}
