package auth

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth/credentials"
)

const activePrefix = "login/"

// Slots are the vault entries of one account.
type Slots struct {
	Active  Slot[Credential]
	Pending Slot[Attempt]
	// Registration is retained after a logout, so that a machine registers only one client.
	Registration Slot[Client]
}

// NewSlots returns the slots of the named account.
func NewSlots(vault *credentials.Vault, account string) Slots {
	return Slots{
		Active:       Slot[Credential]{vault, activePrefix + account},
		Pending:      Slot[Attempt]{vault, "pending/" + account},
		Registration: Slot[Client]{vault, "client/" + account},
	}
}

// ListAccounts returns the accounts that have an active login, without a keyring call. It returns none if
// the vault is unreadable.
func ListAccounts(vault *credentials.Vault) []string {
	accounts, _ := vault.ListKeys(activePrefix)
	for index, key := range accounts {
		accounts[index] = strings.TrimPrefix(key, activePrefix)
	}
	return accounts
}

// A Slot holds one value in the vault.
type Slot[T any] struct {
	vault *credentials.Vault
	key   string
}

// LoadValue returns the value, or nil if there is none.
func (s Slot[T]) LoadValue(ctx context.Context) (*T, error) {
	data, err := s.vault.GetValue(ctx, s.key)
	if errors.Is(err, credentials.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	value := new(T)
	if json.Unmarshal(data, value) != nil {
		return nil, apperror.New(apperror.CredentialUnavailable, apperror.StageCredentials,
			"the stored login is corrupt").
			WithAction("log in again")
	}
	return value, nil
}

// SaveValue writes value to the vault's configured store.
func (s Slot[T]) SaveValue(ctx context.Context, value *T) error {
	return s.writeValue(ctx, s.vault.SetValue, value)
}

// UpdateValue writes value to the store that currently contains the slot.
func (s Slot[T]) UpdateValue(ctx context.Context, value *T) error {
	return s.writeValue(ctx, s.vault.UpdateValue, value)
}

// CheckUpdate returns the file system error that UpdateValue would fail with, or nil.
func (s Slot[T]) CheckUpdate(ctx context.Context) error { return s.vault.CheckUpdate(ctx, s.key) }

// writeValue ignores cancellation of ctx, because value may contain the only copy of a token.
func (s Slot[T]) writeValue(ctx context.Context, write func(context.Context, string, []byte) error, value *T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return write(context.WithoutCancel(ctx), s.key, data)
}

// DeleteValue deletes the value of the slot.
func (s Slot[T]) DeleteValue(ctx context.Context) error { return s.vault.DeleteValue(ctx, s.key) }

// FindStore returns the store that contains the slot, if any, without a keyring call.
func (s Slot[T]) FindStore() (credentials.StoreKind, bool) { return s.vault.FindStore(s.key) }
