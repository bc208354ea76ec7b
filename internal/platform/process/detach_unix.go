//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

// StartDetached starts cmd in a new session, independent of this process and its terminal.
func StartDetached(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}
