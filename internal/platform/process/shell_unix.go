//go:build unix

package process

import "os/exec"

// NewShellCommand returns a command that runs script in the system's shell.
func NewShellCommand(script string) (*exec.Cmd, error) {
	return exec.Command("/bin/sh", "-c", script), nil
}
