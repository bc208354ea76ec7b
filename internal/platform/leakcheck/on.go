//go:build stress

package leakcheck

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
)

// WriteProfile writes the goroutine leak profile to a file named after the process ID.
// The profile lists the goroutines that are blocked and can never be woken.
func WriteProfile() {
	directory := os.Getenv(DirectoryVariable)
	if directory == "" {
		return
	}
	var profile bytes.Buffer
	err := pprof.Lookup("goroutineleak").WriteTo(&profile, 1)
	if err == nil {
		err = os.WriteFile(filepath.Join(directory, fmt.Sprint(os.Getpid())), profile.Bytes(), 0o600)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot write the goroutine leak profile:", err)
	}
}
