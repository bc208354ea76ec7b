package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mcp-connect/internal/platform/version"
)

// A target is a GOOS and GOARCH pair.
type target struct{ os, arch string }

var (
	targets = []target{
		{"linux", "amd64"}, {"linux", "arm64"},
		{"darwin", "amd64"}, {"darwin", "arm64"},
		{"windows", "amd64"}, {"windows", "arm64"},
	}
	programs = []string{"mcp-connect", "shiliu"}
)

func (t target) String() string { return t.os + "/" + t.arch }

func (t target) getExecutableName(program string) string {
	if t.os == "windows" {
		return program + ".exe"
	}
	return program
}

// buildPackages returns the archive and the npm tarball, by file name.
func (t target) buildPackages() (map[string][]byte, error) {
	files, err := t.buildFiles()
	if err != nil {
		return nil, err
	}
	manifest, err := t.buildManifest()
	if err != nil {
		return nil, err
	}
	buildArchive, extension := buildTarGz, ".tar.gz"
	if t.os == "windows" {
		buildArchive, extension = buildZip, ".zip"
	}
	name := fmt.Sprintf("mcp-connect-%s-%s-%s", version.Number, t.os, t.arch)
	archive, archiveErr := buildArchive(name, files)
	npmFiles := slices.Concat(files, []archiveFile{{name: "package.json", mode: 0o644, data: manifest}})
	npm, npmErr := buildTarGz("package", npmFiles)
	return map[string][]byte{name + extension: archive, name + "-npm.tgz": npm}, errors.Join(archiveErr, npmErr)
}

// buildFiles builds the programs, and returns them with the README and the licence files.
func (t target) buildFiles() ([]archiveFile, error) {
	dir, err := os.MkdirTemp("", "dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if _, err := t.runGo("build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", dir); err != nil {
		return nil, err
	}
	licenses, err := t.collectLicenses()
	files := []archiveFile{{name: "THIRD_PARTY_LICENSES", mode: 0o644, data: licenses}}
	addFile := func(path string, mode fs.FileMode) {
		data, readErr := os.ReadFile(path)
		files = append(files, archiveFile{name: filepath.Base(path), mode: mode, data: data})
		err = errors.Join(err, readErr)
	}
	addFile("LICENSE", 0o644)
	addFile("README.md", 0o644)
	for _, program := range programs {
		addFile(filepath.Join(dir, t.getExecutableName(program)), 0o755)
	}
	return files, err
}

// collectLicenses returns the licences of the linked modules, most of which must be distributed with a
// binary.
func (t target) collectLicenses() ([]byte, error) {
	moduleList, err := t.runGo("list", "-deps", "-f",
		"{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}\n{{end}}{{end}}")
	if err != nil {
		return nil, err
	}
	var licenses []byte
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(moduleList))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		var names []string
		for _, pattern := range []string{"LICEN[CS]E*", "Licen[cs]e*", "COPYING*", "NOTICE*"} {
			found, _ := fs.Glob(os.DirFS(dir), pattern)
			names = append(names, found...)
		}
		if names == nil {
			return nil, fmt.Errorf("%s has no licence file", module)
		}
		for _, name := range names {
			text, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				return nil, err
			}
			licenses = fmt.Appendf(licenses, "== %s: %s\n\n%s\n", module, name, text)
		}
	}
	return licenses, nil
}

// runGo runs a go command on the programs, and returns its output.
func (t target) runGo(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	for _, program := range programs {
		cmd.Args = append(cmd.Args, "./cmd/"+program)
	}
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	return string(out), err
}

// buildManifest returns the package.json. Its commands are the binaries themselves, so
// no script runs at install and an agent starts the bridge without a wrapper process.
func (t target) buildManifest() ([]byte, error) {
	nodeNames := map[string]string{"windows": "win32", "amd64": "x64"}
	bin := map[string]string{}
	for _, program := range programs {
		bin[program] = t.getExecutableName(program)
	}
	return json.MarshalIndent(struct {
		Name        string            `json:"name"`
		Version     string            `json:"version"`
		Description string            `json:"description"`
		License     string            `json:"license"`
		Private     bool              `json:"private"`
		OS          []string          `json:"os"`
		CPU         []string          `json:"cpu"`
		Bin         map[string]string `json:"bin"`
	}{
		Name: "mcp-connect", Version: version.Number, Description: "Connects AI agents to MCP servers",
		License: "MIT", Private: true,
		OS: []string{cmp.Or(nodeNames[t.os], t.os)}, CPU: []string{cmp.Or(nodeNames[t.arch], t.arch)}, Bin: bin,
	}, "", "  ")
}
