package state

import (
	"context"
	"path/filepath"
	"strings"

	"mcp-connect/flows"
	"mcp-connect/internal/config"
)

// GetLoginSubject returns the subject whose lock serializes login, refresh and logout.
func (s *Server) GetLoginSubject() flows.Subject {
	return flows.Subject{Name: s.Config.GetAccountKey(), Server: s.Config.Name}
}

// IsHeadless reports whether the user's browser is on another machine.
func (h *Host) IsHeadless() bool { return h.Environment.GetVariable("SSH_CONNECTION") != "" }

// UsesClientCredentials reports whether the server is configured with the client credentials grant.
func (s *Server) UsesClientCredentials() bool {
	return s.Config.Entry.Auth != nil && s.Config.Entry.Auth.Grant == config.GrantClientCredentials
}

// UsesLogin reports whether the server is known to have an interactive login.
func (s *Server) UsesLogin() bool {
	return !s.UsesClientCredentials() &&
		(s.Config.Preset != nil || s.Config.Entry.Auth != nil || s.Cache.GetSummary().UsesLogin || s.IsLoggedIn())
}

// IsLoggedIn reports whether a login is stored. It does not use the keyring.
func (s *Server) IsLoggedIn() bool {
	_, stored := s.Slots.Active.FindStore()
	return stored
}

// WatchLogin returns a channel that receives after any process logs in or out.
func (s *Server) WatchLogin(ctx context.Context) <-chan struct{} {
	return s.Host.Journal.WatchTopic(ctx, s.GetLoginSubject().Name)
}

// GetEnvironmentKey returns the preset's API key if its variable holds one.
func (s *Server) GetEnvironmentKey() string {
	if s.Config.Preset == nil {
		return ""
	}
	return strings.TrimSpace(s.Host.Environment.GetVariable(s.Config.Preset.KeyVariable))
}

// GetQRDirectory returns the directory of the QR codes of pending logins.
func (s *Server) GetQRDirectory() string {
	return filepath.Join(s.Host.Dirs.GetCacheDir(), "qr", s.Config.GetAccountKey())
}
