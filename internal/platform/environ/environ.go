// Package environ holds a caller's working directory and environment variables as a
// value, so that one process can act for several callers.
package environ

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// An Environment is the working directory and the variables of a caller.
type Environment struct {
	// Directory is absolute, or empty if the caller's working directory has been deleted.
	Directory string
	// Variables are NAME=VALUE pairs. The last pair with a name takes precedence.
	Variables []string
}

// ReadProcess returns the environment of this process.
func ReadProcess() Environment {
	directory, _ := os.Getwd() // an operation that needs the directory reports that it is empty
	return Environment{Directory: directory, Variables: os.Environ()}
}

// LookupVariable returns the value of the variable name, and whether it is set.
func (e Environment) LookupVariable(name string) (value string, isSet bool) {
	for _, pair := range slices.Backward(e.Variables) {
		pairName, pairValue, _ := strings.Cut(pair, "=")
		if pairName == name || runtime.GOOS == "windows" && strings.EqualFold(pairName, name) {
			return pairValue, true
		}
	}
	return "", false
}

// GetVariable returns the value of the variable name, or "" if it is not set.
func (e Environment) GetVariable(name string) string {
	value, _ := e.LookupVariable(name)
	return value
}

// ResolvePath returns path, resolved against Directory if it is relative.
func (e Environment) ResolvePath(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	if path != "" && os.IsPathSeparator(path[0]) { // on Windows, relative to the root of the drive
		return filepath.Join(filepath.VolumeName(e.Directory), path)
	}
	return filepath.Join(e.Directory, path)
}

// GetHomeDirectory returns the caller's home directory, or "" if its variable is not set.
func (e Environment) GetHomeDirectory() string {
	if runtime.GOOS == "windows" {
		return e.GetVariable("USERPROFILE")
	}
	return e.GetVariable("HOME")
}

// WithDirectory returns e with the Directory that os.Getwd would report after os.Chdir(path).
func (e Environment) WithDirectory(path string) (Environment, error) {
	directory := e.ResolvePath(path)
	if runtime.GOOS != "windows" {
		if !filepath.IsAbs(path) {
			path = e.Directory + "/" + path // not cleaned, because ".." applies after symlinks
		}
		if _, err := os.Stat(path + "/."); err != nil { // requires a directory with search permission
			return e, &os.PathError{Op: "chdir", Path: directory, Err: errors.Unwrap(err)}
		}
		var err error
		if directory, err = filepath.EvalSymlinks(path); err != nil {
			return e, err
		}
	}
	info, err := os.Stat(directory)
	if err != nil {
		return e, err
	}
	if !info.IsDir() {
		return e, &os.PathError{Op: "chdir", Path: directory, Err: syscall.ENOTDIR}
	}
	if current, err := os.Stat(e.Directory); err != nil || !os.SameFile(current, info) {
		e.Directory = directory
	}
	return e, nil
}
