//go:build stress && linux

package stress

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/internal/platform/filelock"
)

// A storageFault is a fault that is injected into the file system of a home.
type storageFault struct {
	name            string
	cause           string // text that an error message must contain
	blocksAllWrites bool   // every write to the journal fails
	inject          func(f homeFixture) (restore func())
}

func listStorageFaults() []storageFault {
	faults := []storageFault{
		{name: "read-only", cause: "read-only file system", blocksAllWrites: true, inject: makeReadOnly},
		{name: "stuck-lock", cause: "keeps it locked", blocksAllWrites: true, inject: stopLockHolder},
	}
	// Each additional free page moves the failure to a later write.
	for _, pages := range []int{0, 1, 2, 3, 4, 6, 8, 10, 12, 14, 16} {
		faults = append(faults, storageFault{
			name:   fmt.Sprint("full-disk-", pages),
			cause:  "no space left on device",
			inject: func(f homeFixture) func() { return fillDisk(f, pages) },
		})
	}
	return faults
}

// fillDisk fills the file system except for freePageCount pages.
func fillDisk(f homeFixture, freePageCount int) (restore func()) {
	path := filepath.Join(f.Dir, "filler")
	if err := os.WriteFile(path, make([]byte, diskSize), 0o600); !errors.Is(err, syscall.ENOSPC) {
		f.t.Fatalf("filling the disk returned %v, expected ENOSPC", err)
	}
	info, err := os.Stat(path)
	harness.AssertNoError(f.t, err)
	harness.AssertNoError(f.t, os.Truncate(path, info.Size()-int64(freePageCount*os.Getpagesize())))
	return func() { harness.AssertNoError(f.t, os.Remove(path)) }
}

func makeReadOnly(f homeFixture) (restore func()) {
	remount := func(flags uintptr) error {
		return syscall.Mount("", f.Dir, "", syscall.MS_REMOUNT|syscall.MS_BIND|flags, "")
	}
	harness.WaitUntil(f.t, "the read-only remount to succeed", func() bool { return remount(syscall.MS_RDONLY) == nil })
	return func() { harness.AssertNoError(f.t, remount(0)) }
}

// stopLockHolder suspends a command that holds the journal lock. To block the command at that point, it
// holds bbolt's lock, which the command acquires next.
func stopLockHolder(f homeFixture) (restore func()) {
	release, err := filelock.Lock(f.t.Context(), f.GetStatePath("journal.db"))
	harness.AssertNoError(f.t, err)
	defer release()
	holder := f.StartProcess(buildArgv("journal", "runs")...)
	harness.WaitUntil(f.t, "the command to take the lock", func() bool { return holdsLock(holder) })
	holder.SendSignal(syscall.SIGSTOP)
	return func() {
		holder.SendSignal(syscall.SIGCONT)
		holder.Wait()
	}
}

const diskSize = 4 * mib

// A diskFixture is a home on a small tmpfs, logged in to the server "work".
type diskFixture struct {
	homeFixture
	service *mockserver.Service
}

func newDiskFixture(t *testing.T) diskFixture {
	f := newHomeFixture(t)
	harness.AssertNoError(t, syscall.Mount("home", f.Dir, "tmpfs", 0, fmt.Sprint("mode=0700,size=", diskSize)))
	t.Cleanup(func() { harness.AssertNoError(t, syscall.Unmount(f.Dir, syscall.MNT_DETACH)) })
	f.Home = f.WithEnv("TMPDIR=" + t.TempDir())
	service, entry := startOAuthServer(t, mockserver.Options{})
	f.WriteConfig(map[string]config.Entry{"work": entry, "other": entry})
	f.RunCommand(f.startApprovedLogin(service, "work")...).AssertSuccess()
	return diskFixture{f, service}
}

// assertLoginValid asserts that the first login is still valid after the fault.
func (f diskFixture) assertLoginValid() {
	f.t.Helper()
	f.service.ExpireAccessTokens()
	f.runJSON("status", "work").AssertSuccess()
	if grants := f.service.GetGrantStats(); grants.ReuseCount > 0 {
		f.t.Errorf("a rotated refresh token was reused: %+v", grants)
	}
}
