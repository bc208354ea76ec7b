package policy

import (
	"errors"
	"strings"
	"testing"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config"
)

func TestPatternInAnotherSyntaxIsRefusedWithItsCorrection(t *testing.T) {
	t.Parallel()
	for source, expected := range map[string]string{
		"s:{drop_*, delete_*}": `"s:{drop_*,delete_*}"`,
		"*:a*, *:b*":           `"*:a*", "*:b*"`,
		"s:a, b":               `"s:{a,b}"`,
		"s:delete_.*":          `"s:delete_*"`,
		".*:^delete$":          `"*:delete"`,
		"s:a|b":                `"s:{a,b}"`,
		"s:(a|b)_*":            `"s:{a,b}_*"`,
		"s::x":                 `"s:x"`,
		"s:mcp__s__x":          `"s:x"`,
		"file:///private/*":    `"*:file:///private/*"`,
	} {
		_, err := CompileRules(config.Policy{BlockedPatterns: []string{source}}, "s")
		if !errors.Is(err, apperror.ConfigInvalid) || !strings.HasSuffix(apperror.FromError(err).Action, expected) {
			t.Errorf("%q: actual %#v, expected the correction %s", source, err, expected)
		}
	}
	for source, expected := range map[string]string{"s:x": `"x"`, "mcp__s__x": `"x"`, "a|b": `"{a,b}"`} {
		_, err := CompileAccess(config.Access{BlockedTools: []string{source}}, "s")
		if !errors.Is(err, apperror.ConfigInvalid) || !strings.HasSuffix(apperror.FromError(err).Action, expected) {
			t.Errorf("blockedTools %q: actual %#v, expected the correction %s", source, err, expected)
		}
	}
}

func TestUnusualPatternBlocks(t *testing.T) {
	t.Parallel()
	for source, subject := range map[string]Subject{
		"docs:file:///home/.*":      {Resource, "file:///home/.profile"},
		"docs:file:///my docs/a,b*": {Resource, "file:///my docs/a,b|c"},
		"docs:admin.*":              {Tool, "admin.reset"},
		"docs:delete.*":             {Tool, "delete_all"},
		"docs: Get Weather":         {Tool, "Get Weather"},
		"docs:mcp__other__x":        {Tool, "mcp__other__x"},
	} {
		if !mustCompileRules(t, config.Policy{BlockedPatterns: []string{source}}).BlocksSubject(subject) {
			t.Errorf("%q does not block %v", source, subject)
		}
	}
}

func TestAllowedPaths(t *testing.T) {
	t.Parallel()
	rules, err := CompileAllowedPaths([]string{"/work/*/.env", "~/certs/**", ".env.test"}, "/home/ada")
	if err != nil {
		t.Fatal(err)
	}
	for path, expected := range map[string]bool{
		"/work/app/.env": true, "/work/app/sub/.env": false, "/home/ada/certs/a/b.pem": true, "~/certs/b.pem": true,
		".env.test": true, "/a/.env.test": true, "/a/.env": false,
	} {
		if rules.AllowsPath(path) != expected {
			t.Errorf("AllowsPath(%q) is not %t", path, expected)
		}
	}
	for _, source := range []string{"", "./.env", "/work/", "/work/["} {
		if _, err := CompileAllowedPaths([]string{source}, "/home/ada"); !errors.Is(err, apperror.ConfigInvalid) {
			t.Errorf("%q: actual %v, expected CONFIG_INVALID", source, err)
		}
	}
}
