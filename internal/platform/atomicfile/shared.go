package atomicfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// WriteIfUnchanged is WriteFile for a file that other programs also write. It calls checkUnchanged
// between the sync and the rename, and aborts if that returns an error.
func WriteIfUnchanged(path string, data []byte, perm fs.FileMode, checkUnchanged func() error) error {
	err := replaceFile(path, newBytesWriter(data), perm, func(tempFile *os.File) error {
		if err := tempFile.Sync(); err != nil {
			return err
		}
		return checkUnchanged()
	})
	if err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// CheckWritable returns an error if the temporary file for path cannot be created.
func CheckWritable(path string) error {
	tempFile, err := createTempFile(path)
	if err != nil {
		return err
	}
	defer os.Remove(tempFile.Name())
	return tempFile.Close()
}

// ResolveSymlinks resolves the symbolic links in path, including dangling ones. Writing to the
// result preserves the links.
func ResolveSymlinks(path string) (string, error) {
	return resolveSymlinks(path, new(0))
}

// maxLinkCount ends a cycle through a missing directory, which filepath.EvalSymlinks does not detect.
const maxLinkCount = 40

// resolveSymlinks adds each dangling link that it follows to linkCount.
func resolveSymlinks(path string, linkCount *int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	parent, name := filepath.Split(path)
	if !errors.Is(err, fs.ErrNotExist) || path == "" {
		return resolved, err
	}
	parent = cmp.Or(parent, "./")
	if len(parent) > len(filepath.VolumeName(parent))+1 { // a root keeps its separator
		parent = parent[:len(parent)-1]
	} else if name == "" {
		return "", err
	}
	if parent, err = resolveSymlinks(parent, linkCount); err != nil {
		return "", err
	}
	path = filepath.Join(parent, name)
	target, _ := os.Readlink(path)
	if target == "" {
		return path, nil
	}
	*linkCount++
	switch {
	case *linkCount > maxLinkCount:
		return "", &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
	case filepath.IsAbs(target):
		return resolveSymlinks(target, linkCount)
	default: // not filepath.Join, which would resolve ".." without regard to links
		return resolveSymlinks(parent+string(filepath.Separator)+target, linkCount)
	}
}
