package stdio

import (
	"os"

	"golang.org/x/sys/unix"
)

// OpenOutput returns stdout. If that is a pipe, it enlarges the pipe buffer so that a large result
// needs fewer context switches.
func OpenOutput() *os.File {
	const size = 256 << 10 // all of a user's pipes share 64 MiB
	if currentSize, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_GETPIPE_SZ, 0); err == nil && currentSize < size {
		_, _ = unix.FcntlInt(uintptr(unix.Stdout), unix.F_SETPIPE_SZ, size)
	}
	return os.Stdout
}
