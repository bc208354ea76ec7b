package journal

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/platform/filelock"
	"mcp-connect/internal/platform/fileowner"
)

// Lock acquires the lock on subject, which is released by unlock or when the process
// exits. holder describes the caller in the errors of other callers. Lock waits until ctx
// is done, and then returns a BUSY error for a deadline, or else the context's error.
func (j *Journal) Lock(ctx context.Context, subject, holder string) (unlock func(), err error) {
	if err := ctx.Err(); errors.Is(err, context.Canceled) {
		return nil, err
	}
	release, err := filelock.Lock(ctx, j.getLockPath(subject))
	if err != nil {
		return nil, j.convertLockError(subject, err)
	}
	return j.recordHolder(subject, holder, release), nil
}

// TryLock is Lock without the wait.
func (j *Journal) TryLock(subject, holder string) (unlock func(), err error) {
	release, err := filelock.TryLock(j.getLockPath(subject))
	if err != nil {
		return nil, j.convertLockError(subject, err)
	}
	return j.recordHolder(subject, holder, release), nil
}

// IsLocked reports whether any process, including this one, holds the lock on subject.
// It creates no file.
func (j *Journal) IsLocked(subject string) bool {
	return filelock.IsLocked(j.getLockPath(subject))
}

func (j *Journal) getLockPath(subject string) string {
	return filepath.Join(j.lockDirectory, hex.EncodeToString(hashName(subject)))
}

// getHolderPath returns a separate file, because Windows may deny reads of a locked file.
func (j *Journal) getHolderPath(subject string) string { return j.getLockPath(subject) + ".holder" }

func (j *Journal) recordHolder(subject, holder string, release func()) (unlock func()) {
	path := j.getHolderPath(subject)
	_ = fileowner.WriteFile(path, fmt.Appendf(nil, "%s (pid %d)", holder, os.Getpid()), 0o600)
	return sync.OnceFunc(func() {
		_ = os.Remove(path)
		release()
	})
}

func (j *Journal) convertLockError(subject string, err error) error {
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, filelock.ErrLocked):
		holder, _ := os.ReadFile(j.getHolderPath(subject))
		if len(holder) == 0 {
			holder = []byte("another process")
		}
		return apperror.New(apperror.Busy, apperror.StageJournal, "cannot lock %s: it is held by %s", subject, holder).
			WithAction("wait for that process to finish, then try again")
	}
	return j.newUnavailableError("lock "+subject, err)
}
