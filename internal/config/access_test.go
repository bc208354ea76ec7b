package config

import (
	"reflect"
	"testing"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/platform/environ"
)

func TestAccessKeysAndAliases(t *testing.T) {
	t.Parallel()
	for keys, expected := range map[string]Access{
		`"disabled": true`:                  {Disabled: true},
		`"enabled": false`:                  {Disabled: true},
		`"enabled": true`:                   {},
		`"enabled": true, "disabled": true`: {Disabled: true},
		`"readOnly": true`:                  {ReadOnly: true},
		`"allowedTools": ["a"], "enabled_tools": ["b"], "includeTools": ["c"]`: {AllowedTools: []string{"a", "b", "c"}},
		`"blockedTools": ["a"], "disabledTools": ["b"], "excludeTools": ["c"]`: {BlockedTools: []string{"a", "b", "c"}},
	} {
		actual := loadConfig(t, `{"a": {"url": "https://a.test", `+keys+`}}`).Servers["a"].Access
		if !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s: actual %+v, expected %+v", keys, actual, expected)
		}
	}
}

func TestAccessKeysChangeNoDigest(t *testing.T) {
	t.Parallel()
	const url = `"url": "https://a.test/mcp"`
	plain := selectTestServer(t, "a", url)
	limited := selectTestServer(t, "a", url+`, "disabled": true, "readOnly": true,
		"allowedTools": ["a"], "blockedTools": ["b"]`)
	if plain.GetFingerprint() != limited.GetFingerprint() || plain.GetAccountKey() != limited.GetAccountKey() {
		t.Errorf("Fingerprint %s and Account %s changed to %s and %s",
			plain.GetFingerprint(), plain.GetAccountKey(), limited.GetFingerprint(), limited.GetAccountKey())
	}
	if !plain.Entry.IsEquivalent(limited.Entry) {
		t.Error("Same reports different servers")
	}
}

func TestIneffectiveAccessKeyIsRejected(t *testing.T) {
	t.Parallel()
	for keys, expected := range map[string]string{
		`"policy": {"blockedPatterns": ["*"]}`: `"policy" has no effect`,
		`"requireApproval": true`:              `"requireApproval" has no effect`,
		`"blockedTool": ["a"]`:                 `misspelling of "blockedTools"`,
		`"blockTools": ["a"]`:                  `misspelling of "blockedTools"`,
		`"disable": true`:                      `misspelling of "disabled"`,
	} {
		_, err := loadConfig(t, `{"a": {"url": "https://a.test", `+keys+`}}`).
			SelectServer(environ.ReadProcess(), Selector{}, nil)
		assertError(t, err, apperror.ConfigInvalid, expected)
	}
}
