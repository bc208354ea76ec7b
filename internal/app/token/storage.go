package token

import (
	"cmp"
	"context"
	"time"

	"mcp-connect/flows"
	"mcp-connect/internal/app/state"
	"mcp-connect/internal/auth"
	"mcp-connect/internal/auth/credentials"
)

// A storageState is the relation of a Source's credential to the credential store.
type storageState int

const (
	storageUnloaded storageState = iota // the store has not been read, or the last reload failed
	storageLoaded
	storageUnsaved // the token was rotated and the write failed, so this process has the only copy
)

// loadCredential reads the stored credential, unless s holds a newer one that still cannot be saved.
func (s *Source) loadCredential(ctx context.Context) error {
	if s.storage == storageUnsaved && !s.cooldown.isActive() {
		s.saveCredential(ctx)
	}
	if s.storage == storageUnsaved {
		return nil
	}
	stored, err := s.Slots.Active.LoadValue(ctx)
	if err != nil {
		return err
	}
	if key := s.GetEnvironmentKey(); stored == nil && key != "" {
		stored = &auth.Credential{LoginID: state.DeriveLoginID(key), Source: auth.SourceAPIKey, AccessToken: key}
	}
	s.current = cmp.Or(s.ephemeral, stored)
	s.storage = storageLoaded
	s.BindCacheToLogin(s.getLoginID())
	if s.connectedLoginID == nil {
		s.connectedLoginID = new(s.getLoginID())
	}
	return nil
}

// saveCredential retries the write of a rotated token. On failure, the state remains storageUnsaved.
func (s *Source) saveCredential(ctx context.Context) {
	if err := s.writeIfNewer(ctx); err != nil {
		s.cooldown.start(err)
		return
	}
	s.storage = storageLoaded
	s.cooldown.cancel()
}

// writeIfNewer stores the current credential, unless a logout, a login or a later refresh superseded it.
func (s *Source) writeIfNewer(ctx context.Context) error {
	unlock, err := s.Host.Journal.TryLock(s.GetLoginSubject().Name, flows.Refresh.Name)
	if err != nil {
		return err
	}
	defer unlock()
	stored, err := s.Slots.Active.LoadValue(ctx)
	if stored == nil || stored.LoginID != s.current.LoginID || !stored.RefreshedAt.Before(s.current.RefreshedAt) {
		return err
	}
	return s.Slots.Active.UpdateValue(ctx, s.current)
}

func (s *Source) getLoginID() string {
	if s.current == nil {
		return ""
	}
	return s.current.LoginID
}

// ReloadLogin reads the stored login again, and reports whether the connection must be reset.
func (s *Source) ReloadLogin(ctx context.Context) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastUsed.Store(nil)
	s.cooldown.cancel()
	if err := s.loadCredential(ctx); err != nil {
		s.storage = storageUnloaded // the next request reports the error
		return true
	}
	previousLoginID := *s.connectedLoginID
	*s.connectedLoginID = s.getLoginID()
	if s.current == nil && previousLoginID != "" {
		s.Cache.Clear()
	}
	return *s.connectedLoginID != previousLoginID
}

// A LoginStatus describes the login in use. It contains no secret.
type LoginStatus struct {
	Source    auth.Source
	Store     credentials.StoreKind // empty if nothing is stored
	ExpiresAt time.Time
	Refreshed bool // by this process
}

// GetLoginStatus describes the login as of the last request.
func (s *Source) GetLoginStatus() LoginStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	store, _ := s.Slots.Active.FindStore()
	if s.getAccessToken() == "" {
		return LoginStatus{Source: auth.SourceNone, Store: store}
	}
	return LoginStatus{
		Source: s.current.Source, Store: store, ExpiresAt: s.current.ExpiresAt, Refreshed: s.hasRefreshed,
	}
}
