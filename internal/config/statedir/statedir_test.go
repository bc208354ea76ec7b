package statedir

import (
	"errors"
	"path/filepath"
	"testing"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/platform/environ"
)

func newEnvironment(directory, user, state string) environ.Environment {
	return environ.Environment{Directory: directory, Variables: []string{
		"HOME=" + user, "USERPROFILE=" + user, HomeVariable + "=" + state, "XDG_STATE_HOME=/ignored",
	}}
}

func TestResolveDirsAppliesPrecedence(t *testing.T) {
	dir := t.TempDir()
	joinPath := func(elem ...string) string { return filepath.Join(dir, filepath.Join(elem...)) }
	for _, testCase := range []struct {
		name, flag, user, variable string
		expected                   Dirs
	}{
		{"default", "", joinPath("user"), "", Dirs{joinPath("user"), joinPath("user", ".mcp-connect")}},
		{
			"the variable overrides only the state directory", "", joinPath("user"), "state",
			Dirs{joinPath("user"), joinPath("state")},
		},
		{
			"the flag overrides the variable", "flag", joinPath("user"), "state",
			Dirs{joinPath("flag"), joinPath("flag", ".mcp-connect")},
		},
		{"the variable needs no home directory", "", "", "state", Dirs{joinPath("state"), joinPath("state")}},
	} {
		environment := newEnvironment(dir, testCase.user, testCase.variable)
		if actual, err := ResolveDirs(environment, testCase.flag); actual != testCase.expected {
			t.Errorf("%s: actual %+v and %v, expected %+v", testCase.name, actual, err, testCase.expected)
		}
	}
}

func TestResolveDirsFailsWithoutHomeDirectory(t *testing.T) {
	if dirs, err := ResolveDirs(newEnvironment(t.TempDir(), "", ""), ""); !errors.Is(err, apperror.ConfigInvalid) {
		t.Errorf("actual %+v and %v", dirs, err)
	}
}
