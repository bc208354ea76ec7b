package npx

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/platform/atomicfile"
	"mcp-connect/internal/platform/fileowner"
)

// A RestoreResult lists the files that were not part of the old install, by outcome.
type RestoreResult struct {
	// Restored has paths relative to the entry.
	Restored []string `json:"restored_files,omitempty"`
	// Unrestored has the absolute paths, in a backup, of the files that the new entry has
	// with other content, or whose package it lacks.
	Unrestored []string `json:"unrestored_files,omitempty"`
}

// getMarkerPath returns the file that exists until the data of backup has been restored.
// It outlives a failed run, so that the next repair restores that data.
func (e CacheEntry) getMarkerPath(backup string) string {
	return e.joinPrivatePath("unrestored", filepath.Base(backup))
}

// listUnrestoredBackups returns the entry's backups that have a marker, newest first.
func (e CacheEntry) listUnrestoredBackups() []string {
	markers, _ := os.ReadDir(e.joinPrivatePath("unrestored")) // it does not exist before the first repair
	var backups []string
	createdAt := map[string]time.Time{}
	for _, marker := range markers {
		if info, err := marker.Info(); err == nil && strings.HasPrefix(marker.Name(), e.GetHash()+"-") {
			backup := e.joinPrivatePath("backups", marker.Name())
			backups = append(backups, backup)
			createdAt[backup] = info.ModTime()
		}
	}
	slices.SortFunc(backups, func(a, b string) int { return createdAt[b].Compare(createdAt[a]) })
	return backups
}

// RestoreData copies the files that no package shipped into the new entry, from backup (which
// may be empty) and from every backup with a marker. It replaces no file, so it is idempotent.
func (k *Lock) RestoreData(ctx context.Context, backup string) (RestoreResult, error) {
	e := k.entry
	backups := e.listUnrestoredBackups()
	if backup != "" && !slices.ContainsFunc(backups, func(other string) bool { return isSameFile(other, backup) }) {
		backups = append(backups, backup)
	}
	var result RestoreResult
	for _, source := range backups {
		if err := e.restoreBackup(ctx, source, &result); err != nil {
			return result, newRepairError(
				apperror.RepairFailed, "cannot restore the server's data from %s: %v", source, err,
			).
				WithAction("check the free space and permissions of %s, then run the repair again",
					e.GetCacheDirectory()).
				WithCause(err)
		}
	}
	slices.Sort(result.Restored)
	for _, source := range backups {
		if err := os.Remove(e.getMarkerPath(source)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return result, e.newWriteError(err)
		}
	}
	return result, nil
}

func (e CacheEntry) restoreBackup(ctx context.Context, backup string, result *RestoreResult) error {
	files, err := scanEntry(e.GetCacheDirectory(), backup)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		switch {
		case e.shouldRestore(file):
			if err := e.copyIntoEntry(file); err != nil {
				return err
			}
			result.Restored = append(result.Restored, file.name)
		case file.mode.IsRegular() && (file.isData || file.isModified) && !file.isNativeCode():
			if !haveSameContent(file.sourcePath, e.joinPath(file.name)) {
				result.Unrestored = append(result.Unrestored, file.sourcePath)
			}
		}
	}
	return nil
}

// shouldRestore reports whether file is data that the new entry lacks.
func (e CacheEntry) shouldRestore(file entryFile) bool {
	if _, err := os.Lstat(e.joinPath(file.name)); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	for parent := path.Dir(file.name); parent != "."; parent = path.Dir(parent) {
		if info, err := os.Lstat(e.joinPath(parent)); err == nil && info.Mode().Type() != fs.ModeDir {
			return false // a link may lead out of the entry
		}
	}
	if file.owner == nil || file.owner.version == "" {
		return file.isData
	}
	reinstalled, ok := readManifest(e.joinPath(file.owner.directory))
	if !ok {
		return false // a directory with data alone would shadow the package in Node's resolution
	}
	// A fresh install of the same version proves that the package does not ship the file.
	return file.isData || reinstalled.Version == file.owner.version && !file.isNativeCode()
}

func (e CacheEntry) copyIntoEntry(file entryFile) error {
	targetPath := e.joinPath(file.name)
	if err := fileowner.MkdirAll(filepath.Dir(targetPath), 0o700); err != nil {
		return err
	}
	switch file.mode.Type() {
	case fs.ModeDir:
		return fileowner.MkdirAll(targetPath, file.mode.Perm())
	case fs.ModeSymlink:
		linkTarget, err := os.Readlink(file.sourcePath)
		if err != nil {
			return err
		}
		return fileowner.Symlink(linkTarget, targetPath)
	}
	return atomicfile.WriteStream(targetPath, file.mode.Perm(), func(w io.Writer) error {
		return copyContent(w, file.sourcePath)
	})
}

func copyContent(w io.Writer, sourcePath string) error {
	source, err := os.Open(sourcePath)
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = io.Copy(w, source)
	return err
}

func haveSameContent(firstPath, secondPath string) bool {
	first, second := sha256.New(), sha256.New()
	err := errors.Join(copyContent(first, firstPath), copyContent(second, secondPath))
	return err == nil && bytes.Equal(first.Sum(nil), second.Sum(nil))
}

// QuarantineEntryWithData moves the entry to a new backup if it has data files: a server that an
// agent started after a killed repair may have written some.
func (k *Lock) QuarantineEntryWithData(ctx context.Context) error {
	files, err := scanEntry(k.entry.GetCacheDirectory(), string(k.entry))
	if err != nil {
		return k.entry.newScanError(err)
	}
	if slices.ContainsFunc(files, func(file entryFile) bool { return file.isData }) {
		_, err = k.QuarantineEntry(ctx, k.entry.NewBackupPath())
	}
	return err
}

func (e CacheEntry) newScanError(err error) error {
	return newRepairError(apperror.RepairFailed, "cannot list the server's data files: %v", err).
		WithAction("check that everything in %s belongs to you", e.GetCacheDirectory()).WithCause(err)
}
