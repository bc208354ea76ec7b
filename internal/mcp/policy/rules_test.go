package policy

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a command-line flag overrides this
	_ = flag.Set("rapid.checks", "1000")
	os.Exit(m.Run())
}

func mustCompileRules(t *testing.T, p config.Policy) *Rules {
	t.Helper()
	r, err := CompileRules(p, "docs")
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestBlocksSubject(t *testing.T) {
	for _, c := range []struct {
		blocked, allowed string
		Subject
		expected bool
	}{
		{"", "", Subject{Tool, "delete_all"}, false},
		{"*", "", Subject{Tool, "anything"}, true},
		{"*:delete_*", "", Subject{Tool, "delete_all"}, true},
		{"*:delete_*", "", Subject{Tool, " DELETE_all\n"}, true},
		{"*:delete_*", "", Subject{Tool, "undelete_all"}, false},
		{"Docs:Kill", "", Subject{Tool, "\u212aill"}, true}, // the Kelvin sign
		{"other:*", "", Subject{Tool, "delete_all"}, false},
		{"docs:a:b", "", Subject{Tool, "a:b"}, true},
		{"docs:{rm,mv}", "", Subject{Tool, "mv"}, true},
		{"", "docs:search", Subject{Tool, "search"}, false},
		{"", "docs:search", Subject{Tool, "Search"}, true},
		{"", "other:*", Subject{Tool, "search"}, true},
		{"", "docs:search", Subject{Resource, "file:///a"}, false},
		{"*:search", "*", Subject{Tool, "search"}, true},
		{"*:file:///private/*", "", Subject{Resource, "file:///private/a/b"}, true},
		{"*:file:///private/*", "", Subject{Resource, "FILE:///%70rivate/a"}, true},
		{"*:file:///private/*", "", Subject{Resource, "file:///public/..//private/a"}, true},
		{"*:file:///private/*", "", Subject{Resource, `file:///public\%2e%2e\private\a`}, true},
		{"*:file:///private/a", "", Subject{Resource, "file:///private/a?x#y"}, true},
		{"*:file:///private/*", "", Subject{Resource, "file:///public/private/a"}, false},
	} {
		r := mustCompileRules(t, config.Policy{BlockedPatterns: strings.Fields(c.blocked),
			AllowedPatterns: strings.Fields(c.allowed)})
		if actual := r.BlocksSubject(c.Subject); actual != c.expected || actual && !r.HasRestrictions() {
			t.Errorf("%+v: BlocksSubject = %t, HasRestrictions = %t", c, actual, r.HasRestrictions())
		}
	}
}

func TestApprovesSubject(t *testing.T) {
	r := mustCompileRules(t, config.Policy{AutoApprovePatterns: []string{"*:read_*", "docs:file:///public/*",
		"other:*"}})
	for s, expected := range map[Subject]bool{
		{Tool, "read_file"}:                           true,
		{Tool, "READ_file"}:                           false,
		{Tool, "write_file"}:                          false,
		{Path, "read_this/.env"}:                      false,
		{Resource, "file:///public/a..b"}:             true,
		{Resource, "file:///public/../private"}:       false,
		{Resource, "file:///public/%2E%2E%2fprivate"}: false,
	} {
		if r.ApprovesSubject(s) != expected {
			t.Errorf("ApprovesSubject(%v): expected %t", s, expected)
		}
	}
}

func TestCombineWithKeepsBlocksOfBothPolicies(t *testing.T) {
	first := mustCompileRules(t, config.Policy{AllowedPatterns: []string{"*:{a,b,c}"},
		BlockedPatterns: []string{"*:c"}, RequireApproval: true})
	second := mustCompileRules(t, config.Policy{AllowedPatterns: []string{"*:{b,c,d}"},
		AutoApprovePatterns: []string{"*"}})
	both := first.CombineWith(second)
	for _, name := range []string{"a", "b", "c", "d"} {
		if blocked := both.BlocksSubject(Subject{Tool, name}); blocked != (name != "b") {
			t.Errorf("BlocksSubject(%s) = %t", name, blocked)
		}
	}
	if !both.RequiresApproval() || !both.ApprovesSubject(Subject{Tool, "b"}) {
		t.Error("the rules on approval were lost")
	}
}

func TestMalformedPatternIsRefused(t *testing.T) {
	for _, pattern := range []string{"", "delete_*", ":x", "docs:", "other:[", "{:x"} {
		list := []string{pattern}
		for name, p := range map[string]config.Policy{
			"blockedPatterns": {BlockedPatterns: list}, "allowedPatterns": {AllowedPatterns: list},
			"autoApprovePatterns": {AutoApprovePatterns: list},
		} {
			_, err := CompileRules(p, "docs")
			if !errors.Is(err, apperror.ConfigInvalid) || !strings.Contains(err.Error(), name) {
				t.Errorf("%q in %s: %v", pattern, name, err)
			}
		}
	}
}

func TestCoversSubject(t *testing.T) {
	approvals := Approvals{{Tool, "read_*"}, {Path, "/app/*"}, {Path, "**/.env"}, {Resource, "file:///public/*"},
		{Tool, "["}}
	for s, expected := range map[Subject]bool{
		{Tool, "read_file"}:                     true,
		{Tool, "["}:                             false,
		{Path, "read_file"}:                     false,
		{Path, "/app/a.pem"}:                    true,
		{Path, "/app/.ssh/config"}:              false,
		{Path, ".env"}:                          true,
		{Path, "/a/b/.env"}:                     true,
		{Resource, "file:///public/a/b"}:        true,
		{Resource, "file:///public/../private"}: false,
	} {
		if approvals.CoversSubject(s) != expected {
			t.Errorf("CoversSubject(%v): expected %t", s, expected)
		}
	}
}

func TestApprovalCoversOnlyItsSubject(t *testing.T) {
	names := rapid.StringOfN(rapid.RuneFrom([]rune(`ab/.*?[]{},!-\é`)), 1, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]Kind{Tool, Resource, Path}).Draw(t, "kind")
		s, other := Subject{kind, names.Draw(t, "name")}, Subject{kind, names.Draw(t, "other")}
		approvals := Approvals{s.ToApproval()}
		if approvals[0].ValidatePattern() != nil || !approvals.CoversSubject(s) ||
			approvals.CoversSubject(other) != (s == other) {
			t.Fatalf("%v is not the approval of %v alone", approvals[0], s)
		}
	})
}

// A pattern in both the allow list and the block list blocks every tool.
func FuzzBlockOverridesAllow(f *testing.F) {
	f.Add("*:delete_*", "delete_all")
	f.Add("docs:{a,b}?", "B/")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		list := []string{pattern}
		r, err := CompileRules(config.Policy{BlockedPatterns: list, AllowedPatterns: list}, "docs")
		if err == nil && foldName(pattern) == pattern && foldName(name) == name &&
			!strings.ContainsFunc(pattern, unicode.IsSpace) && !r.BlocksSubject(Subject{Tool, name}) {
			t.Errorf("%q does not block %q", pattern, name)
		}
	})
}
