package state

import (
	"context"
	"slices"
	"strings"

	"mcp-connect/internal/auth"
	"mcp-connect/internal/auth/credentials"
	"mcp-connect/internal/config"
	"mcp-connect/steps"
)

// NewConfigEditor returns an editor of the active config file.
func (h *Host) NewConfigEditor() config.Editor {
	editor := config.Editor{
		Environment: h.Environment, Path: h.Config.Path, LockDir: h.Dirs.GetLockDir(),
		OnDefaultSet: h.Options.OnDefaultSet,
	}
	// An agent's entry with no SERVER argument reads only the default config file.
	if h.Config.Path == h.Dirs.GetConfigPath() && hasPresetLogin(h.Vault) {
		editor.ImplicitDefault = Preset.Name
	}
	return editor
}

// hasPresetLogin reports whether the preset has a login at any URL. It does not use the keyring.
func hasPresetLogin(vault *credentials.Vault) bool {
	return slices.ContainsFunc(auth.ListAccounts(vault), func(account string) bool {
		digest, hasPrefix := strings.CutPrefix(account, Preset.Name+"-")
		return hasPrefix && !strings.Contains(digest, "-")
	})
}

// NewServerAdder returns the step that adds servers to the host's config. It has no entries yet.
func (h *Host) NewServerAdder() *steps.ServerAdder {
	return &steps.ServerAdder{Editor: h.NewConfigEditor(), Secrets: h.OpenSecretStore()}
}

// NewImportJob returns a job of the import flow that has no input yet.
func (h *Host) NewImportJob(ctx context.Context) *steps.Import {
	adder := h.NewServerAdder()
	adder.Editor.Path = h.Environment.ResolvePath(h.Config.Path) // a run may be resumed from another directory
	return &steps.Import{
		Adder:       adder,
		LockServers: func() (func(), error) { return adder.Editor.LockServers(ctx) },
	}
}
