//go:build unix

package stdio

import (
	"io/fs"
	"os"
	"syscall"
)

// OpenInput returns stdin in non-blocking mode, so that it uses the runtime's poller. A blocking
// read occupies a thread, and waking another thread is 25% of a small call's latency.
func OpenInput() (in *os.File, restore func()) {
	info, err := os.Stdin.Stat()
	// O_NONBLOCK applies to the shared open file description, and would make writes to it fail.
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 ||
		mayBeSameFile(info, os.Stdout) || mayBeSameFile(info, os.Stderr) {
		return os.Stdin, func() {}
	}
	_ = syscall.SetNonblock(syscall.Stdin, true) // on failure, reads stay blocking
	return os.NewFile(uintptr(syscall.Stdin), os.Stdin.Name()), func() { _ = syscall.SetNonblock(syscall.Stdin, false) }
}

func mayBeSameFile(info fs.FileInfo, file *os.File) bool {
	other, err := file.Stat()
	return err != nil || os.SameFile(info, other)
}
