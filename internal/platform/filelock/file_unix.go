//go:build unix

package filelock

import (
	"errors"
	"os"
	"syscall"
)

// tryLockFile locks file without blocking. Package flock does not expose its file.
func tryLockFile(file *os.File) (bool, error) {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}
