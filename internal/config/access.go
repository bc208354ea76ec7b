package config

import (
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcp-connect/internal/apperror"
)

// Access holds the keys of an entry that limit the use of its server. They do not affect the
// connection, so no stored digest includes them.
type Access struct {
	Disabled     bool     `json:"disabled,omitzero"`
	ReadOnly     bool     `json:"readOnly,omitzero"`      // only tools annotated with readOnlyHint
	AllowedTools []string `json:"allowedTools,omitempty"` // globs; an empty list allows every tool
	BlockedTools []string `json:"blockedTools,omitempty"` // globs
}

// HasLimits reports whether any key of a is set.
func (a Access) HasLimits() bool {
	return a.Disabled || a.ReadOnly || len(a.AllowedTools) > 0 || len(a.BlockedTools) > 0
}

// accessAliases are other programs' names for the keys of Access.
type accessAliases struct {
	Enabled       *bool    `json:"enabled"`
	EnabledTools  []string `json:"enabledTools"`
	IncludeTools  []string `json:"includeTools"`
	DisabledTools []string `json:"disabledTools"`
	ExcludeTools  []string `json:"excludeTools"`
}

// mergeAliases adds the values of aliases to a.
func (a *Access) mergeAliases(aliases accessAliases) {
	a.Disabled = a.Disabled || aliases.Enabled != nil && !*aliases.Enabled
	a.AllowedTools = slices.Concat(a.AllowedTools, aliases.EnabledTools, aliases.IncludeTools)
	a.BlockedTools = slices.Concat(a.BlockedTools, aliases.DisabledTools, aliases.ExcludeTools)
}

// describeMisplacedPolicy describes the first of an entry's unknown keys that belongs to the
// top-level policy, or returns "".
func describeMisplacedPolicy(unknownKeys map[string]jsontext.Value) string {
	policyKeys := []string{
		"policy", "requireApproval", "autoApprovePatterns", "blockedPatterns", "allowedPatterns", "allowedPaths",
	}
	for _, key := range slices.Sorted(maps.Keys(unknownKeys)) {
		if slices.ContainsFunc(policyKeys, func(policyKey string) bool { return strings.EqualFold(key, policyKey) }) {
			return fmt.Sprintf(`%q has no effect inside a server: use "blockedTools" or "allowedTools" there, `+
				`or the top-level "policy"`, key)
		}
	}
	return ""
}

// ValidateKeys returns an error if e has a misspelled or misplaced key.
func (e Entry) ValidateKeys() error {
	if e.keyProblem == "" {
		return nil
	}
	return apperror.NewInvalidInput("its key %s", e.keyProblem).WithAction("correct that key, or remove it")
}
