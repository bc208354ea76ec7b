//go:build !linux

package stdio

import "os"

// OpenOutput returns standard output.
func OpenOutput() *os.File { return os.Stdout }
