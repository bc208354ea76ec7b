// Package atomicfile replaces files atomically: a reader, even after a crash, sees either the old
// content or the new content.
//
// New content is written to the temporary file .NAME.draft-NUMBER in the same directory, which is
// then renamed. The next write removes any temporary file of a killed writer.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"mcp-connect/internal/platform/failpoint"
	"mcp-connect/internal/platform/fileowner"
)

// WriteFile replaces path with data and syncs it. It creates missing directories with mode 0700.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	return WriteStream(path, perm, newBytesWriter(data))
}

// WriteStream is WriteFile for content that is too large to buffer. On a retry it calls write
// again, with an empty file.
func WriteStream(path string, perm fs.FileMode, write func(io.Writer) error) error {
	if err := replaceFile(path, write, perm, (*os.File).Sync); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// WriteWithoutSync is WriteFile without fsync, for a file that may be lost in a power failure.
func WriteWithoutSync(path string, data []byte, perm fs.FileMode) error {
	return replaceFile(path, newBytesWriter(data), perm, func(*os.File) error { return nil })
}

func newBytesWriter(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func replaceFile(path string, write func(io.Writer) error, perm fs.FileMode, sync func(*os.File) error) error {
	RemoveTempFiles(path)
	for {
		tempFile, err := createTempFile(path)
		if err != nil {
			return err
		}
		err = errors.Join(write(tempFile), tempFile.Chmod(perm), sync(tempFile), tempFile.Close())
		if err == nil {
			failpoint.MarkPoint("atomicfile", "drafted")
			err = os.Rename(tempFile.Name(), path)
		}
		if err == nil {
			return nil
		}
		// Retry only if another writer's RemoveTempFiles removed the temporary file.
		wasRemoved := errors.Is(os.Remove(tempFile.Name()), fs.ErrNotExist)
		if !wasRemoved || !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
}

func createTempFile(path string) (*os.File, error) {
	if err := fileowner.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return fileowner.CreateReplacement(path, getTempPrefix(path)+"*")
}

// RemoveTempFiles removes the temporary files of path, which may contain secrets. It needs no
// lock, because a running writer retries if its temporary file is removed.
func RemoveTempFiles(path string) {
	dir, prefix := filepath.Dir(path), getTempPrefix(path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if number, ok := strings.CutPrefix(entry.Name(), prefix); ok && strings.Trim(number, "0123456789") == "" {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func getTempPrefix(path string) string { return "." + filepath.Base(path) + ".draft-" }

// SyncDir makes the renames in dir durable.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot sync a directory
	}
	directory, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(directory.Sync(), directory.Close())
}
