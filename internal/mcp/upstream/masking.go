package upstream

import (
	"slices"

	"mcp-connect/internal/config/secrets"
)

// maxRecordedTokenCount bounds session.sentTokens. An in-flight request may have used an earlier
// token than the current one.
const maxRecordedTokenCount = 8

// recordToken adds token to the secrets that maskSecrets replaces.
func (s *session) recordToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.sentTokens, token) {
		s.sentTokens = append(s.sentTokens, token)
		s.sentTokens = s.sentTokens[max(0, len(s.sentTokens)-maxRecordedTokenCount):]
	}
}

// maskSecrets returns text with "..." in place of each secret that the server has received.
func (s *session) maskSecrets(text string) string {
	return secrets.MaskValues(text, s.listSecrets())
}

func (s *session) listSecrets() []string {
	values := slices.Concat(
		s.entry.ListCredentials(s.childEnviron), s.entry.ListRemoteCredentials(),
		s.conn.headers.listCredentials(), s.conn.cookies.listValues(),
	)
	s.mu.Lock()
	defer s.mu.Unlock()
	return append(values, s.sentTokens...)
}
