package atomicfile

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
)

func assertNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertFileNames(t *testing.T, dir string, expected ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	assertNoError(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	slices.Sort(expected)
	if !slices.Equal(names, expected) {
		t.Errorf("the directory has %q, expected %q", names, expected)
	}
}

func TestWriteSetsContentAndModes(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "new", "file")
	assertNoError(t, WriteFile(path, []byte("the old content"), 0o600))
	assertNoError(t, WriteFile(path, []byte("new"), 0o640))
	if actual, err := os.ReadFile(path); string(actual) != "new" {
		t.Errorf("read %q: %v", actual, err)
	}
	for name, expected := range map[string]os.FileMode{path: 0o640, filepath.Dir(path): 0o700} {
		info, err := os.Stat(name)
		assertNoError(t, err)
		if actual := info.Mode().Perm(); actual != expected && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %v, expected %v", name, actual, expected)
		}
	}
}

func TestFailedWriteLeavesNoTempFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	assertNoError(t, os.Mkdir(filepath.Join(dir, "directory"), 0o700))
	if WriteFile(filepath.Join(dir, "directory"), []byte("secret"), 0o600) == nil {
		t.Error("WriteFile replaced a directory")
	}
	assertFileNames(t, dir, "directory")
}

func TestWriteRemovesOnlyItsOwnTempFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	others := []string{".f[1].bak", ".f[1].20260101", ".f[1].draft-mine", ".f1.draft-1", "f[1].draft-1"}
	for _, name := range others {
		assertNoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	path := filepath.Join(dir, "f[1]")
	tempFile, err := os.CreateTemp(dir, getTempPrefix(path)+"*")
	assertNoError(t, err)
	assertNoError(t, tempFile.Close())
	assertNoError(t, WriteFile(path, nil, 0o600))
	assertFileNames(t, dir, append(others, "f[1]")...)
}

func TestConcurrentWritesAreAtomic(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file that is being read cannot be replaced there")
	}
	t.Parallel()
	const size = 8 << 10
	path := filepath.Join(t.TempDir(), "file")
	var writers sync.WaitGroup
	for i := range byte(8) {
		writers.Go(func() {
			for range 20 {
				if err := WriteWithoutSync(path, bytes.Repeat([]byte{i}, size), 0o600); err != nil {
					t.Error(err)
				}
				if actual, err := os.ReadFile(path); len(actual) != size || bytes.Count(actual, actual[:1]) != size {
					t.Errorf("read mixed content of %d bytes: %v", len(actual), err)
				}
			}
		})
	}
	writers.Wait()
	assertFileNames(t, filepath.Dir(path), "file")
}
