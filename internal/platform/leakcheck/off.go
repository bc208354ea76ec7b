//go:build !stress

package leakcheck

// WriteProfile does nothing in this build.
func WriteProfile() {}
