package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"mcp-connect/internal/platform/atomicfile"
	"mcp-connect/internal/platform/fileowner"
	"mcp-connect/internal/platform/version"
)

const (
	versionTimeout = 10 * time.Second
	// timeoutRetryInterval is the minimum time between a --version that timed out and the next attempt.
	timeoutRetryInterval = time.Hour
)

// A copyUpgrade is one check of the copy of a program that agents' entries start.
type copyUpgrade struct {
	copyPath   string
	sourcePath string
	// isSourceRunning is true if sourcePath is this process's executable, whose version is known.
	isSourceRunning bool
	timeout         time.Duration
}

// A checkOutcome is the result of a check. A stamp file stores it, so that later commands
// start neither the copy nor the source.
type checkOutcome string

const (
	copyCurrent    checkOutcome = "current"
	sourceMismatch checkOutcome = "source_mismatch"
	queryTimedOut  checkOutcome = "timeout"
)

// UpgradeCopy replaces the copy of the program called name in binDirectory, if it is an older
// version. Agents' entries start that copy, and an older one ignores the config's newer keys.
// The source is the running executable if isRunning, and else the file called name in its directory.
func UpgradeCopy(ctx context.Context, binDirectory, name string, isRunning bool) error {
	name = addExecutableSuffix(name)
	copyPath := filepath.Join(binDirectory, name)
	if info, err := os.Lstat(copyPath); err != nil || !info.Mode().IsRegular() || fileowner.IsForeignToRoot(copyPath) {
		return nil
	}
	sourcePath, err := os.Executable()
	if err != nil {
		return err
	}
	if !isRunning {
		sourcePath = filepath.Join(filepath.Dir(sourcePath), name)
	}
	upgrade := copyUpgrade{
		copyPath: copyPath, sourcePath: sourcePath, isSourceRunning: isRunning, timeout: versionTimeout,
	}
	return upgrade.checkUnlessStamped(ctx)
}

func (u copyUpgrade) checkUnlessStamped(ctx context.Context) error {
	if u.hasValidStamp() {
		return nil
	}
	outcome, err := u.replaceIfOlder(ctx)
	if err != nil || ctx.Err() != nil {
		return err
	}
	// If the write fails, the next command repeats the check.
	_ = atomicfile.WriteWithoutSync(u.getStampPath(), []byte(u.formatStamp(outcome)), 0o600)
	return nil
}

func (u copyUpgrade) replaceIfOlder(ctx context.Context) (checkOutcome, error) {
	copyVersion, completed := u.queryVersion(ctx, u.copyPath)
	if !completed {
		return queryTimedOut, nil // the copy may be newer
	}
	// An invalid version, as from a copy that does not start, is older than any valid one.
	if semver.Compare("v"+copyVersion, "v"+version.Number) >= 0 {
		return copyCurrent, nil
	}
	if !u.isSourceRunning {
		sourceVersion, completed := u.queryVersion(ctx, u.sourcePath)
		if !completed {
			return queryTimedOut, nil
		}
		if sourceVersion != version.Number {
			return sourceMismatch, nil
		}
	}
	return copyCurrent, Program{Path: u.copyPath, SourcePath: u.sourcePath}.EnsureCopy()
}

// queryVersion returns what the program at path prints for --version, or "" if it fails.
// completed is false after a timeout or a cancellation, when the version is unknown.
func (u copyUpgrade) queryVersion(ctx context.Context, path string) (number string, completed bool) {
	ctx, cancel := context.WithTimeout(ctx, u.timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.WaitDelay = time.Second // a child process may keep stdout open
	output, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", ctx.Err() == nil
	}
	return strings.TrimSpace(string(output)), true
}

func (u copyUpgrade) getStampPath() string {
	return filepath.Join(filepath.Dir(u.copyPath), "."+filepath.Base(u.copyPath)+".checked")
}

// hasValidStamp reports whether the outcome of the previous check still applies.
func (u copyUpgrade) hasValidStamp() bool {
	stamp, _ := os.ReadFile(u.getStampPath()) // a missing stamp matches no outcome
	switch string(stamp) {
	case u.formatStamp(copyCurrent), u.formatStamp(sourceMismatch):
		return true
	case u.formatStamp(queryTimedOut):
		info, err := os.Stat(u.getStampPath())
		return err == nil && time.Since(info.ModTime()).Abs() < timeoutRetryInterval
	}
	return false
}

// formatStamp returns outcome with the inputs that it depends on.
func (u copyUpgrade) formatStamp(outcome checkOutcome) string {
	stamp := fmt.Sprintln(outcome, version.Number, formatFileState(u.copyPath))
	if outcome == sourceMismatch {
		stamp += fmt.Sprintln(u.sourcePath, formatFileState(u.sourcePath))
	}
	return stamp
}

// formatFileState returns the size and modification time of the file at path, or "" if it is missing.
func formatFileState(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// RemoveCopy removes the copy at path, which may be absent, with its stamp and its empty directory.
func RemoveCopy(path string) error {
	directory := filepath.Dir(path)
	for _, filePath := range []string{path, copyUpgrade{copyPath: path}.getStampPath()} {
		atomicfile.RemoveTempFiles(filePath)
		if _, err := os.Lstat(filePath); err != nil {
			continue
		}
		if err := os.Remove(filePath); err != nil {
			return err
		}
	}
	if info, err := os.Lstat(directory); err == nil && info.IsDir() {
		_ = os.Remove(directory) // fails unless the directory is empty
	}
	return nil
}
