package config

import (
	"reflect"
	"testing"

	"mcp-connect/internal/platform/environ"
)

func TestExpandEntryExpandsLeadingTilde(t *testing.T) {
	t.Parallel()
	newEntry := func(home string) Entry {
		return Entry{
			Command: home + "/bin/server", Cwd: home, Env: map[string]string{"DATA": home + "/data"},
			Args: []string{home + "/a/", "--root=" + home, "~1.2", "a/~/b", "name=~"},
		}
	}
	home := t.TempDir()
	server := Server{
		Entry:       newEntry("~"),
		Environment: environ.Environment{Variables: []string{"HOME=" + home, "USERPROFILE=" + home}},
	}
	actual, err := server.ExpandEntry(nil)
	expected := newEntry(home)
	if err != nil || !reflect.DeepEqual(
		[]any{actual.Command, actual.Cwd, actual.Env, actual.Args},
		[]any{expected.Command, expected.Cwd, expected.Env, expected.Args}) {
		t.Errorf("actual %+v, error %v; expected %+v", actual, err, expected)
	}
	if !reflect.DeepEqual(server.Entry, newEntry("~")) {
		t.Errorf("the configured entry was modified: %+v", server.Entry)
	}
}
