//go:build unix

package journal

import (
	"os"
	"syscall"
)

// unlockFile releases bbolt's file lock. Closing the file is not sufficient while a leaked memory
// mapping, or a child between fork and exec, still refers to it.
func unlockFile(f *os.File) { _ = syscall.Flock(int(f.Fd()), syscall.LOCK_UN) }
