package skills

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"mcp-connect/internal/platform/atomicfile"
	"mcp-connect/internal/platform/failpoint"
	"mcp-connect/internal/platform/fileowner"
	"mcp-connect/internal/platform/stabletext"
)

// ComputeFingerprint hashes the names, contents and executable bits of d's files, and its symlink targets.
func (d Directory) ComputeFingerprint() (string, error) {
	sum := sha256.New()
	err := d.walkFiles(func(name string, mode fs.FileMode, content io.Reader) error {
		file := sha256.New()
		_, err := io.Copy(file, content)
		fmt.Fprintf(sum, "file %s %t %x\n", quotePath(name), isExecutable(mode), file.Sum(nil))
		return err
	}, func(name, target string) error {
		fmt.Fprintf(sum, "link %s %s\n", quotePath(name), quotePath(target))
		return nil
	})
	if err != nil {
		return "", d.wrapError("read", err)
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil)), nil
}

// quotePath quotes a path for a digest that is stored.
func quotePath(path string) string { return stabletext.Unicode15.QuoteString(path) }

// CreateBackup copies version, the current or previous content of d, to a numbered directory under
// backupRoot and returns its path. It reuses a backup with the same fingerprint.
func (d Directory) CreateBackup(version Directory, backupRoot string) (string, error) {
	expected, err := version.ComputeFingerprint()
	if err != nil {
		return "", err
	}
	backupParent := filepath.Join(backupRoot, "skills", filepath.Base(string(d))+"-"+d.getPathHash())
	for backupNumber := 1; ; backupNumber++ {
		backup := Directory(filepath.Join(backupParent, strconv.Itoa(backupNumber)))
		if !backup.Exists() {
			if err := version.copyTo(string(backup)); err != nil {
				return "", d.wrapError("back up", err)
			}
			return string(backup), nil
		}
		if actual, _ := backup.ComputeFingerprint(); actual == expected { // an unreadable backup does not match
			return string(backup), nil
		}
	}
}

// copyTo atomically creates a copy of d at path, accessible only to the owner.
func (d Directory) copyTo(path string) error {
	tempDirectory := filepath.Join(filepath.Dir(path), ".draft")
	if err := os.RemoveAll(tempDirectory); err != nil {
		return err
	}
	if err := fileowner.MkdirAll(tempDirectory, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(tempDirectory)
	err := d.walkFiles(func(name string, mode fs.FileMode, content io.Reader) error {
		return writeFile(filepath.Join(tempDirectory, name), content, mode, 0o700)
	}, func(name, target string) error {
		link := filepath.Join(tempDirectory, name)
		if err := fileowner.MkdirAll(filepath.Dir(link), 0o700); err != nil {
			return err
		}
		return fileowner.Symlink(target, link)
	})
	if err != nil {
		return err
	}
	if err := syncDirectories(tempDirectory); err != nil {
		return err
	}
	failpoint.MarkPoint("skills", "backup-drafted")
	if err := os.Rename(tempDirectory, path); err != nil {
		return err
	}
	return atomicfile.SyncDir(filepath.Dir(path))
}

// walkFiles visits d's regular files and symlinks in lexical order. It skips sockets and pipes.
func (d Directory) walkFiles(
	file func(name string, mode fs.FileMode, content io.Reader) error, link func(name, target string) error,
) error {
	return filepath.Walk(string(d), func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		name := filepath.ToSlash(path[len(d):])
		switch {
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := os.Readlink(path)
			if err != nil {
				return err
			}
			return link(name, target)
		case info.Mode().IsRegular():
			content, err := os.Open(path)
			if err != nil {
				return err
			}
			defer content.Close()
			return file(name, info.Mode(), content)
		}
		return nil
	})
}

func isExecutable(mode fs.FileMode) bool { return mode&0o111 != 0 }

// writeFile creates a file and its parent directories with perm. From mode it uses only the executable bits.
func writeFile(path string, content io.Reader, mode, perm fs.FileMode) error {
	if err := fileowner.MkdirAll(filepath.Dir(path), perm); err != nil {
		return err
	}
	if !isExecutable(mode) {
		perm &^= 0o111
	}
	file, err := fileowner.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

func syncDirectories(root string) error { return walkDirectories(root, atomicfile.SyncDir) }

// removeTree is os.RemoveAll for a tree whose directories may be read-only.
func removeTree(root string) error {
	// RemoveAll reports any resulting failure.
	_ = walkDirectories(root, func(path string) error { return os.Chmod(path, 0o700) })
	return os.RemoveAll(root)
}

func walkDirectories(root string, visit func(path string) error) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return visit(path)
	})
}
