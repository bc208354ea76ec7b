package state

import (
	"cmp"
	"context"

	"mcp-connect/internal/auth/credentials"
	"mcp-connect/internal/config"
	"mcp-connect/internal/platform/environ"
)

// getConfiguredStoreKind returns the store that environment or else file names. The default is the keyring.
func getConfiguredStoreKind(file *config.File, environment environ.Environment) credentials.StoreKind {
	name := cmp.Or(environment.GetVariable(credentials.StoreVariable), file.CredentialStore)
	return cmp.Or(credentials.StoreKind(name), credentials.Keyring)
}

// ReloadStoreKind applies a `--store` that another process has saved in the config.
func (h *Host) ReloadStoreKind() {
	file, err := config.LoadFile(h.Config.Path, false)
	if err == nil && !h.isStoreSelected {
		h.Vault.SetStoreKind(getConfiguredStoreKind(file, h.Environment))
	}
}

// SelectStore makes kind the store of this process's new credentials, if it is writable. It does
// not change the config. An empty kind keeps the current store.
func (h *Host) SelectStore(ctx context.Context, kind credentials.StoreKind) error {
	if kind == "" {
		return nil
	}
	h.Vault.SetStoreKind(kind)
	if err := h.Vault.CheckWritable(ctx); err != nil {
		return err
	}
	h.isStoreSelected = true
	return nil
}

// SelectAndSaveStore is SelectStore, and also saves kind in the config.
func (h *Host) SelectAndSaveStore(ctx context.Context, kind credentials.StoreKind) error {
	if err := h.SelectStore(ctx, kind); err != nil {
		return err
	}
	if kind == "" || string(kind) == cmp.Or(h.Config.CredentialStore, string(credentials.Keyring)) {
		return nil
	}
	return h.NewConfigEditor().SetCredentialStore(ctx, string(kind))
}
