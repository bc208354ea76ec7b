package credentials

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"strings"
	"sync"

	"github.com/zalando/go-keyring"

	"mcp-connect/internal/apperror"
)

const (
	windowsLimit = 2560
	key          = "login/docs-1a2b3c"
)

// fakeKeyring is an in-memory backend.
type fakeKeyring struct {
	limit      int
	beforeCall func() error // runs before each call; an error fails the call

	mu      sync.Mutex
	entries map[string]string
}

func newFakeKeyring(limit int) *fakeKeyring {
	return &fakeKeyring{limit: limit, entries: map[string]string{}}
}

func (f *fakeKeyring) newVault(dir string, kind StoreKind) *Vault {
	v := New(dir, kind)
	v.keyring = newKeyringClient(f, f.limit)
	return v
}

func (f *fakeKeyring) cloneKeyring() *fakeKeyring {
	f.mu.Lock()
	defer f.mu.Unlock()
	return &fakeKeyring{limit: f.limit, entries: maps.Clone(f.entries)}
}

func (f *fakeKeyring) connectBus(string) error {
	if f.beforeCall == nil {
		return nil
	}
	return f.beforeCall()
}

func (f *fakeKeyring) getItem(account string) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	text, ok := f.entries[account]
	if !ok {
		return "", keyring.ErrNotFound
	}
	return text, nil
}

func (f *fakeKeyring) setItem(account, text string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.limit > 0 && len(text) > f.limit {
		return keyring.ErrSetDataTooBig
	}
	f.entries[account] = text
	return nil
}

func (f *fakeKeyring) deleteItem(account string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, ok := f.entries[account]; !ok {
		return keyring.ErrNotFound
	}
	delete(f.entries, account)
	return nil
}

func failAsLocked() error { return errors.New("locked: backend error text") }

// tester is the common interface of *testing.T and *rapid.T.
type tester interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
}

func requireNoError(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// lookupValue returns key's value, or nil if it has none.
func lookupValue(t tester, v *Vault, key string) []byte {
	t.Helper()
	value, err := v.GetValue(t.Context(), key)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	requireNoError(t, err)
	return append([]byte{}, value...)
}

func assertValue(t tester, v *Vault, key string, expected []byte) {
	t.Helper()
	if actual := lookupValue(t, v, key); !bytes.Equal(actual, expected) || (actual == nil) != (expected == nil) {
		t.Fatalf("%q holds %.20q (%d bytes), expected %.20q (%d)", key, actual, len(actual), expected, len(expected))
	}
}

func assertUnavailable(t tester, err error, hint string) {
	t.Helper()
	if !errors.Is(err, apperror.CredentialUnavailable) || errors.Is(err, ErrNotFound) {
		t.Fatalf("actual %v, expected %s", err, apperror.CredentialUnavailable)
	}
	e := apperror.FromError(err)
	shown := e.Message + "; " + e.Action
	if !strings.Contains(shown, hint) || strings.Contains(shown, "backend error text") {
		t.Fatalf("actual %q, expected no backend error text, and %q", shown, hint)
	}
}
