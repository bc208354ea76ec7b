// Package fileowner creates files and directories so that root, working in a user's
// home directory as under `sudo -E`, does not lock that user out of them.
//
// A new file or directory gets the owner of its parent directory, and a replacement
// gets the owner of the file that it replaces. For any user but root, and on Windows,
// each function is the os function of the same name.
package fileowner

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// An owner is a user ID and a group ID.
type owner struct{ uid, gid int }

func isRoot() bool { return os.Geteuid() == 0 }

// IsForeignToRoot reports whether this process is root and another user owns path. Executing
// such a file would give that user root's privileges.
func IsForeignToRoot(path string) bool {
	fileOwner, _ := getOwner(path)
	return isRoot() && fileOwner.uid != 0
}

// MkdirAll is os.MkdirAll.
func MkdirAll(path string, perm fs.FileMode) error {
	if !isRoot() {
		return os.MkdirAll(path, perm)
	}
	path = filepath.Clean(path)
	parent := filepath.Dir(path)
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return os.MkdirAll(path, perm)
	}
	if err := MkdirAll(parent, perm); err != nil {
		return err
	}
	if err := os.MkdirAll(path, perm); err != nil {
		return err
	}
	inheritOwner(path)
	return nil
}

// OpenFile is os.OpenFile. An existing file keeps its owner.
func OpenFile(path string, flag int, perm fs.FileMode) (*os.File, error) {
	if !isRoot() || flag&os.O_CREATE == 0 {
		return os.OpenFile(path, flag, perm)
	}
	// O_EXCL proves that this call created the file, and follows no symbolic link.
	file, err := os.OpenFile(path, flag|os.O_EXCL, perm)
	if err != nil {
		return os.OpenFile(path, flag, perm)
	}
	copyOwner(file, filepath.Dir(path))
	return file, nil
}

// WriteFile is os.WriteFile.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	file, err := OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// Symlink is os.Symlink.
func Symlink(target, path string) error {
	if err := os.Symlink(target, path); err != nil {
		return err
	}
	if isRoot() {
		inheritOwner(path)
	}
	return nil
}

// CreateReplacement is os.CreateTemp, in the directory of path, for a file that will be
// renamed to path.
func CreateReplacement(path, pattern string) (*os.File, error) {
	file, err := os.CreateTemp(filepath.Dir(path), pattern)
	if err != nil || !isRoot() {
		return file, err
	}
	if _, err := os.Stat(path); err == nil {
		copyOwner(file, path)
	} else {
		copyOwner(file, filepath.Dir(path))
	}
	return file, nil
}

// copyOwner gives file the owner of referencePath. A failure is ignored, here and in
// inheritOwner: where root cannot chown (FAT, NFS with root_squash, a user namespace),
// the file system assigns the owner.
func copyOwner(file *os.File, referencePath string) {
	if reference, ok := getOwner(referencePath); ok {
		_ = file.Chown(reference.uid, reference.gid)
	}
}

// inheritOwner gives path the owner of its parent directory.
func inheritOwner(path string) {
	if parent, ok := getOwner(filepath.Dir(path)); ok {
		_ = os.Lchown(path, parent.uid, parent.gid)
	}
}
