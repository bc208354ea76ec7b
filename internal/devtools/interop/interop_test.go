//go:build interop

package interop

import (
	"os/exec"
	"testing"
)

// findProgram returns the absolute path of a program that the tests need.
func findProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("install %s: %v", name, err)
	}
	return path
}

func assertEqual[T comparable](t *testing.T, description string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s: actual %+v, expected %+v", description, actual, expected)
	}
}
