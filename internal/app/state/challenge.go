package state

import (
	"slices"

	"mcp-connect/internal/auth"
	"mcp-connect/internal/mcp/cache"
)

// RecordChallenge caches the challenge with which the server rejected credential, for the next login by
// any process. Missing scopes accumulate.
func (s *Server) RecordChallenge(rejection auth.Rejection, credential *auth.Credential) *auth.Challenge {
	challenge := rejection.Challenge
	if last := s.Cache.ReadChallenge(); last != nil {
		challenge.StepUpScopes = last.StepUpScopes
	}
	if credential != nil && s.requiresStepUp(rejection, credential) {
		challenge.StepUpScopes = auth.MergeUnique(challenge.StepUpScopes, credential.ListScopes(), rejection.Scopes)
	}
	s.Cache.WriteChallenge(&challenge)
	s.Cache.UpdateSummary(func(summary *cache.Summary) { summary.UsesLogin = true })
	s.Cache.Save()
	return &challenge
}

// requiresStepUp reports whether rejection requires scopes that credential lacks.
func (s *Server) requiresStepUp(rejection auth.Rejection, credential *auth.Credential) bool {
	if rejection.IsInsufficientScope() {
		return true
	}
	// The HTTP 401 for an expired token also lists scopes, which must not extend the configured ones.
	settings := s.Config.Entry.Auth
	if settings != nil && len(settings.Scopes) > 0 && !rejection.IsRetry {
		return false
	}
	return !auth.ContainsAll(credential.ListScopes(), rejection.Scopes)
}

// DiscardStepUp removes from the cached challenge the step-up scopes that current, which may be nil, lacks.
// Otherwise a scope that the authorization server refuses would make every later login fail.
func (s *Server) DiscardStepUp(current *auth.Credential) {
	challenge := s.Cache.ReadChallenge()
	if challenge == nil || len(challenge.StepUpScopes) == 0 {
		return
	}
	isNotGranted := func(scope string) bool { return current == nil || !slices.Contains(current.ListScopes(), scope) }
	challenge.Scopes = slices.DeleteFunc(challenge.Scopes, isNotGranted)
	challenge.StepUpScopes = slices.DeleteFunc(challenge.StepUpScopes, isNotGranted)
	s.Cache.WriteChallenge(challenge)
}
