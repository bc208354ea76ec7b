package npx

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/platform/filelock"
)

// joinPrivatePath returns a path in this program's directory of the cache. Locks are stored there because
// several state directories may share one cache.
func (e CacheEntry) joinPrivatePath(elem ...string) string {
	return filepath.Join(e.GetCacheDirectory(), ".mcp-connect", filepath.Join(elem...))
}

func (e CacheEntry) getLockPath() string { return e.joinPrivatePath("locks", e.GetHash()) }

// IsUnderRepair reports whether a repair, or an npm process that a repair started, holds the entry's lock.
// It creates no file.
func (e CacheEntry) IsUnderRepair() bool {
	return filelock.IsLocked(e.getLockPath())
}

// WaitForRepair returns once the entry is not under repair.
func (e CacheEntry) WaitForRepair(ctx context.Context) error {
	for e.IsUnderRepair() {
		if err := waitPollInterval(ctx); err != nil {
			return err
		}
	}
	return nil
}

func waitPollInterval(ctx context.Context) error {
	select {
	case <-time.After(50 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return apperror.FromError(ctx.Err())
	}
}

// A Lock is the exclusive lock for repairing an entry. It is released when the last process closes it.
type Lock struct {
	entry CacheEntry
	file  *os.File
}

// AcquireLock takes the entry's lock, or fails immediately if a repair holds it.
func (e CacheEntry) AcquireLock() (*Lock, error) {
	file, err := filelock.TryOpenLocked(e.getLockPath())
	if errors.Is(err, filelock.ErrLocked) {
		return nil, e.newLockHeldError()
	}
	if err != nil {
		return nil, e.newWriteError(err)
	}
	return &Lock{e, file}, nil
}

func (e CacheEntry) newLockHeldError() error {
	return newRepairError(
		apperror.RepairRunning,
		"cannot repair %s: another repair has it, or the npm of one that was killed is still running",
		e,
	).
		WithAction("wait for it to finish, then run the repair again")
}

// Release releases the lock.
func (k *Lock) Release() { _ = k.file.Close() }

// checkLockFile fails if the lock file has been removed or replaced, since the lock then excludes no
// process.
func (k *Lock) checkLockFile() error {
	openInfo, firstErr := k.file.Stat()
	pathInfo, secondErr := os.Stat(k.entry.getLockPath())
	if errors.Join(firstErr, secondErr) != nil || !os.SameFile(openInfo, pathInfo) {
		return newRepairError(
			apperror.RepairLockLost,
			"cannot continue the repair: its lock, %s, has been removed",
			k.entry.getLockPath(),
		).
			WithAction("wait for the program that is cleaning the cache to finish, then run the repair again")
	}
	return nil
}

// InstallPackages is PrepareEntry for the lock's holder. npm inherits the lock, so after a SIGKILL of this
// process it stays held until npm exits. Windows cannot inherit a lock, but terminates npm together with
// this process.
func (k *Lock) InstallPackages(ctx context.Context, l Launch, output io.Writer) error {
	if runtime.GOOS == "windows" {
		return l.runInstall(ctx, output, nil)
	}
	return l.runInstall(ctx, output, []*os.File{k.file})
}

func newRepairError(code apperror.Code, format string, args ...any) *apperror.Error {
	return apperror.New(code, apperror.StageRepair, format, args...)
}

func (e CacheEntry) newWriteError(err error) error {
	return newRepairError(apperror.RepairFailed, "cannot change npm's cache: %v", err).
		WithAction("check the free space of %s, and that it belongs to you", e.GetCacheDirectory()).WithCause(err)
}
