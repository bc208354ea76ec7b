//go:build unix

package environ

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// newTestEnvironment returns an environment whose directory has bin/sub, bin/program and a link to bin/sub.
func newTestEnvironment(t *testing.T) Environment {
	t.Helper()
	directory, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(
		os.MkdirAll(directory+"/bin/sub", 0o700),
		os.WriteFile(directory+"/bin/program", nil, 0o700),
		os.Symlink("bin/sub", directory+"/link"),
	)
	if err != nil {
		t.Fatal(err)
	}
	return Environment{Directory: directory}
}

func TestWithDirectoryResolvesAsChdirDoes(t *testing.T) {
	t.Parallel()
	environment := newTestEnvironment(t)
	for path, suffix := range map[string]string{".": "", "link": "/bin/sub", "link/..": "/bin"} {
		actual, err := environment.WithDirectory(path)
		if expected := environment.Directory + suffix; err != nil || actual.Directory != expected {
			t.Errorf("%s: actual %s and %v, expected %s", path, actual.Directory, err, expected)
		}
	}
	for _, path := range []string{"missing", "bin/program"} {
		if _, err := environment.WithDirectory(path); err == nil {
			t.Errorf("%s: expected an error", path)
		}
	}
}

func TestLookPathUsesOnlyTheEnvironment(t *testing.T) {
	t.Parallel()
	environment := newTestEnvironment(t)
	bin := environment.Directory + "/bin"
	for _, testCase := range []struct {
		searchPath, program, expectedPath string
		expectedErr                       error
	}{
		{bin, "program", bin + "/program", nil},
		{"", "bin/program", bin + "/program", nil},
		{"bin", "program", "", exec.ErrDot},
		{bin, "sh", "", exec.ErrNotFound},
	} {
		environment.Variables = []string{"PATH=" + testCase.searchPath}
		path, err := environment.LookPath(testCase.program)
		if path != testCase.expectedPath || !errors.Is(err, testCase.expectedErr) {
			t.Errorf("%+v: actual %q and %v", testCase, path, err)
		}
	}
}
