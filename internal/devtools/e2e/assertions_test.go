package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/harness"
)

// assertFields checks a document against pairs written as path=value.
func assertFields(t *testing.T, document harness.JSON, pairs ...string) {
	t.Helper()
	for _, pair := range pairs {
		path, expected, _ := strings.Cut(pair, "=")
		if actual := document.GetString(path); actual != expected {
			t.Errorf("%s is %q, expected %q, in %.2000s", path, actual, expected, document)
		}
	}
}

// assertErrorReport checks that a failure has the given code, and a stage, a message and an action.
func assertErrorReport(t *testing.T, failure harness.JSON, code string) {
	t.Helper()
	assertFields(t, failure, "code="+code)
	for _, field := range []string{"stage", "message", "action"} {
		if failure.GetString(field) == "" {
			t.Errorf("no %s in %s", field, failure)
		}
	}
}

func assertSequence(t *testing.T, description string, actual []string, expected ...string) {
	t.Helper()
	if !slices.Equal(actual, expected) {
		t.Errorf("%s: got %q, expected %q", description, actual, expected)
	}
}

func assertContains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("expected %q in %q", part, text)
	}
}

// getFieldOfLines returns a field of each line of JSON Lines.
func getFieldOfLines(text, field string) []string {
	var values []string
	for line := range strings.Lines(text) {
		values = append(values, harness.JSON(line).GetString(field))
	}
	return values
}

// readFileTree returns the content of each file under dir, by path.
func readFileTree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	harness.AssertNoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path] = readFile(t, path)
		}
		return err
	}))
	return files
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	harness.AssertNoError(t, err)
	return string(data)
}

func writeFixture(t *testing.T, path, content string) {
	t.Helper()
	harness.AssertNoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	harness.AssertNoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func assertOwnerOnly(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	harness.AssertNoError(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		t.Errorf("%s has mode %v, expected no group or other permissions", path, info.Mode())
	}
}
