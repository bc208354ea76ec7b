package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	bolterrors "go.etcd.io/bbolt/errors"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/platform/atomicfile"
	"mcp-connect/internal/platform/filelock"
)

// FormatVersion is the version of the file format. A file with a higher version is rejected and
// not modified.
const FormatVersion = 1

// Options tune a Journal. The zero value gives the defaults.
type Options struct {
	// LockTimeout bounds the wait for the journal lock. The default is 5 seconds.
	LockTimeout time.Duration
	// MaxAge is the retention period of records. The default is 90 days.
	MaxAge time.Duration
	// MaxRecords is how many records are kept, besides older transitions of
	// unfinished runs. The default is a million.
	MaxRecords int
	// OnCorruption receives the new path of a corrupt file. It is called once per file, in the
	// process that quarantined it, after the journal lock is released.
	OnCorruption func(quarantinePath string)
}

// A Journal is a handle to the journal in one state directory. It keeps no file open and is safe
// for concurrent use.
type Journal struct {
	path          string
	lockDirectory string
	opts          Options

	readOnly bool
}

// New returns the journal in stateDir. Nothing is created until the first write.
func New(stateDir string, opts Options) *Journal {
	if opts.LockTimeout <= 0 {
		opts.LockTimeout = 5 * time.Second
	}
	if opts.MaxAge <= 0 {
		opts.MaxAge = 90 * 24 * time.Hour
	}
	if opts.MaxRecords <= 0 {
		opts.MaxRecords = 1_000_000
	}
	return &Journal{
		path:          filepath.Join(stateDir, "journal.db"),
		lockDirectory: filepath.Join(stateDir, "locks"),
		opts:          opts,
	}
}

// OpenReadOnly returns a handle that never modifies the state directory: writes fail, and a
// corrupt file is reported instead of quarantined.
func (j *Journal) OpenReadOnly() *Journal {
	return &Journal{path: j.path, lockDirectory: j.lockDirectory, opts: j.opts, readOnly: true}
}

// runRead calls read in a read-only transaction. It returns the zero value if the journal is
// empty.
func (j *Journal) runRead[T any](ctx context.Context, read func(*store) (T, error)) (T, error) {
	var result T
	if _, err := os.Stat(j.path); errors.Is(err, fs.ErrNotExist) {
		return result, nil
	}
	err := j.runLocked(ctx, "read", func(deadline time.Time) error {
		return readFile(j.path, deadline, func(s *store) error {
			found, err := read(s)
			if err == nil {
				result = found
			}
			return err
		})
	})
	return result, err
}

// runWrite calls write in a transaction, prunes one batch of records and commits. It calls write a
// second time if the first attempt detects corruption.
func (j *Journal) runWrite(ctx context.Context, write func(*store) error) error {
	if j.readOnly {
		return j.newUnavailableError("write the journal", fs.ErrPermission)
	}
	return j.runLocked(ctx, "write", func(deadline time.Time) error {
		return writeFile(j.path, deadline, func(s *store) error {
			if err := write(s); err != nil {
				return err
			}
			return s.pruneRecords(time.Now().Add(-j.opts.MaxAge), uint64(j.opts.MaxRecords))
		})
	})
}

// runLocked calls op under the journal lock. If op detects corruption, it quarantines the file and
// calls op again.
func (j *Journal) runLocked(ctx context.Context, verb string, op func(deadline time.Time) error) error {
	if j.readOnly { // bbolt's file lock excludes writers without creating a lock file
		return j.classifyError(verb, op(time.Now().Add(j.opts.LockTimeout)))
	}
	ctx, cancel := context.WithTimeout(ctx, j.opts.LockTimeout)
	defer cancel()
	unlock, err := filelock.Lock(ctx, filepath.Join(j.lockDirectory, "journal"))
	if err != nil {
		return j.classifyError(verb, err)
	}
	deadline, _ := ctx.Deadline()
	var quarantinePath string
	err = op(deadline)
	if errors.Is(err, errCorrupt) {
		quarantinePath, err = j.quarantineFile()
		if err == nil {
			err = op(deadline)
		}
	}
	unlock()
	if quarantinePath != "" && j.opts.OnCorruption != nil {
		j.opts.OnCorruption(quarantinePath)
	}
	return j.classifyError(verb, err)
}

func (j *Journal) quarantineFile() (string, error) {
	// In bbolt an I/O error is indistinguishable from corruption, so check with an ordinary read.
	if err := checkReadable(j.path); err != nil {
		return "", err
	}
	timestamp := time.Now().UTC().Format("20060102T150405Z")
	quarantinePath := fmt.Sprintf("%s.damaged-%s-%s", j.path, timestamp, rand.Text()[:6])
	if err := os.Rename(j.path, quarantinePath); err != nil {
		return "", err
	}
	return quarantinePath, atomicfile.SyncDir(filepath.Dir(j.path))
}

func checkReadable(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, file)
	return errors.Join(err, file.Close())
}

func (j *Journal) classifyError(verb string, err error) error {
	newError := func(code apperror.Code, reason string) *apperror.Error {
		return apperror.New(code, apperror.StageJournal, "cannot %s the journal %s: %s", verb, j.path, reason)
	}
	switch {
	case err == nil, errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, bolterrors.ErrTimeout):
		return newError(apperror.Busy, "another process keeps it locked").
			WithAction("try again; if it stays locked, look for a suspended process that uses it")
	case errors.Is(err, errCorrupt) && j.readOnly:
		return newError(apperror.StateUnavailable, err.Error()).
			WithAction("no action is required: the next command that uses it quarantines it, and no login is lost")
	case errors.Is(err, errUnknownSchema):
		return newError(apperror.StateUnavailable, err.Error()).
			WithAction("upgrade to the version that wrote it")
	case errors.Is(err, errNewerFormat), errors.Is(err, bolterrors.ErrVersionMismatch):
		return newError(apperror.StateUnavailable, errNewerFormat.Error()).
			WithAction("upgrade to the version that wrote it, or rename the file to start an empty journal")
	}
	return j.newUnavailableError(verb+" the journal", err)
}

func (j *Journal) newUnavailableError(operation string, err error) error {
	return apperror.New(apperror.StateUnavailable, apperror.StageJournal, "cannot %s: %v", operation, err).
		WithAction("check the permissions and free space of %s", filepath.Dir(j.path)).WithCause(err)
}
