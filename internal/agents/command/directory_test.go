package command

import (
	"os"
	"path/filepath"
	"testing"

	"mcp-connect/internal/config"
)

func TestUsesRelativePath(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	if err := os.Mkdir(filepath.Join(directory, "my data"), 0o700); err != nil {
		t.Fatal(err)
	}
	for value, expected := range map[string]bool{
		".": true, "../new": true, "--root=./new": true, "serve .": true, "my data": true,
		"": false, "/": false, "-y": false, "@scope/server": false, directory: false,
	} {
		inArgs := config.Entry{Command: "server", Args: []string{value}}
		inEnv := config.Entry{Command: "server", Env: map[string]string{"ROOT": value}}
		if UsesRelativePath(inArgs, directory) != expected || UsesRelativePath(inEnv, directory) != expected {
			t.Errorf("for %q, expected %t", value, expected)
		}
		inArgs.Cwd = directory
		if UsesRelativePath(inArgs, directory) {
			t.Errorf("for %q with a cwd, expected false", value)
		}
	}
}
