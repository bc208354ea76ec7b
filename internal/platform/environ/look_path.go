package environ

import (
	"os/exec"
	"path/filepath"
)

// LookPath is exec.LookPath with the PATH and the Directory of e. The result is absolute.
func (e Environment) LookPath(program string) (string, error) {
	if filepath.Base(program) != program {
		return exec.LookPath(e.ResolvePath(program))
	}
	for _, directory := range filepath.SplitList(e.GetVariable("PATH")) {
		path, err := exec.LookPath(filepath.Join(e.ResolvePath(directory), program))
		if err != nil {
			continue
		}
		if !filepath.IsAbs(directory) {
			return "", &exec.Error{Name: program, Err: exec.ErrDot}
		}
		return path, nil
	}
	return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
}
