package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"mcp-connect/internal/platform/atomicfile"
	"mcp-connect/internal/platform/fileowner"
)

var (
	errCorrupt     = errors.New("the file is corrupt")
	errNewerFormat = errors.New("its format is newer than this version supports")
)

// readFile calls read, unless the journal is empty. A kill during creation
// leaves no file, a file of no bytes or one with no commit: all three are empty.
func readFile(path string, deadline time.Time, read func(*store) error) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	if info.Size() == 0 {
		return nil
	}
	return runTransaction(path, deadline, false, func(file *os.File, tx *bolt.Tx) error {
		if tx.Size() > info.Size() { // truncated
			return errCorrupt
		}
		if err := checkPages(file, tx); err != nil {
			return err
		}
		if tx.ID() <= 1 { // bbolt numbers its two initial meta pages 0 and 1
			return nil
		}
		s, err := openStore(tx)
		if err != nil {
			return err
		}
		return read(s)
	})
}

// writeFile calls write in a transaction and commits it. It initializes an empty journal first.
func writeFile(path string, deadline time.Time, write func(*store) error) error {
	// Opening for writing can modify the file, so check its format version read-only first.
	open := createStore
	isEmpty := true
	err := readFile(path, deadline, func(*store) error {
		open = openStore
		isEmpty = false
		return nil
	})
	if err != nil {
		return err
	}
	err = runTransaction(path, deadline, true, func(_ *os.File, tx *bolt.Tx) error {
		s, err := open(tx)
		if err != nil {
			return err
		}
		if err := write(s); err != nil {
			return err
		}
		if err := putJSON(s.meta, []byte(lastKey), s.lastSeq); err != nil {
			return err
		}
		return tx.Commit()
	})
	if err == nil && isEmpty {
		return atomicfile.SyncDir(filepath.Dir(path))
	}
	return err
}

// runTransaction opens the file for one transaction, which is rolled back unless fn
// commits it. On a corrupt file bbolt may panic or fault at any point.
func runTransaction(path string, deadline time.Time, writable bool, fn func(*os.File, *bolt.Tx) error) (err error) {
	var file *os.File
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			// After a panic in Open there is no DB to close.
			unlockFile(file)
			_ = file.Close()
			err = errCorrupt
		} else if isCorruptionError(err) {
			err = errCorrupt
		}
	}()

	db, err := bolt.Open(path, 0o600, &bolt.Options{
		ReadOnly:     !writable,
		Timeout:      max(time.Until(deadline), 1), // zero means no timeout
		NoStatistics: true,
		OpenFile: func(name string, flag int, perm fs.FileMode) (f *os.File, err error) {
			file, err = fileowner.OpenFile(name, flag, perm)
			return file, err
		},
	})
	if err != nil {
		return err
	}
	tx, err := db.Begin(writable)
	if err != nil {
		return errors.Join(err, db.Close())
	}
	defer func() {
		// If Rollback panics, Close must be skipped, because it would deadlock.
		_ = tx.Rollback()
		unlockFile(file)
		_ = db.Close()
	}()
	return fn(file, tx)
}

func isCorruptionError(err error) bool {
	return errors.Is(err, bolterrors.ErrInvalid) ||
		errors.Is(err, bolterrors.ErrChecksum) ||
		errors.Is(err, bolterrors.ErrIncompatibleValue) ||
		err != nil && strings.HasPrefix(err.Error(), "file size too small") // has no sentinel
}
