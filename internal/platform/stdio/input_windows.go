package stdio

import "os"

// OpenInput returns standard input.
func OpenInput() (in *os.File, restore func()) { return os.Stdin, func() {} }
