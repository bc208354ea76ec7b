package process

import "os"

// WaitForParentExit blocks until the parent process exits.
func WaitForParentExit() {
	if parent, err := os.FindProcess(os.Getppid()); err == nil {
		if _, err := parent.Wait(); err == nil {
			return
		}
	}
	select {} // the parent's exit cannot be observed
}
