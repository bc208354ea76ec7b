//go:build unix

package process

import (
	"os"
	"time"
)

// WaitForParentExit blocks until the parent process exits.
func WaitForParentExit() {
	// Poll, because Linux sends PR_SET_PDEATHSIG when the parent thread exits, which can be
	// earlier.
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(time.Second)
	}
}
