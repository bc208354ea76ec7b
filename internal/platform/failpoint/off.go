//go:build !failpoints

package failpoint

// MarkPoint marks a point, named by its parts, at which the process may be killed.
func MarkPoint(...string) {}
