package harness

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// A FakeNpm is a home with a fake npx on its PATH (Unix only). Every package is a server with the tool
// "remember" and the dependency "dep". Two environment variables control it:
//
//	FAKE_NPM=offline      an install fails after writing some files
//	FAKE_NPM=incomplete   an install omits dep
//	FAKE_NPM=bad-release  the server fails although its files are complete
//	FAKE_NPM_GATE=FILE    an install creates FILE after writing some files, and blocks until FILE is removed
type FakeNpm struct {
	*Home
	// These paths contain spaces and Chinese characters.
	CacheDir, NpxPath, NodePath, NpmCLIPath string
}

var buildFakeNpm = sync.OnceValues(func() (string, error) {
	return compilePackages("fakenpm", nil, "./internal/devtools/harness/fakenpm")
})

// InstallFakeNpm installs the fake npx and node. It modifies the environment of h.
func (h *Home) InstallFakeNpm() FakeNpm {
	h.t.Helper()
	buildDir, err := buildFakeNpm()
	AssertNoError(h.t, err)
	binDir := filepath.Join(h.Dir, "运行 时")
	n := FakeNpm{
		Home:       h,
		CacheDir:   filepath.Join(h.Dir, "npm 缓存"),
		NpxPath:    filepath.Join(binDir, "npx"),
		NodePath:   filepath.Join(binDir, "node"),
		NpmCLIPath: filepath.Join(binDir, "npm-cli.js"),
	}
	AssertNoError(h.t, os.Mkdir(binDir, 0o700))
	for _, program := range []string{n.NpxPath, n.NodePath} {
		AssertNoError(h.t, os.Symlink(filepath.Join(buildDir, "fakenpm"), program))
	}
	for _, script := range []string{n.NpmCLIPath, filepath.Join(binDir, "npx-cli.js")} {
		AssertNoError(h.t, os.WriteFile(script, nil, 0o600))
	}
	h.env = append(h.env, "npm_config_cache="+n.CacheDir, "PATH="+h.binDir+string(os.PathListSeparator)+binDir)
	return n
}

// InstallBrokenPackage installs a package without its dependency, and returns the entry.
func (n FakeNpm) InstallBrokenPackage(spec string) string {
	n.t.Helper()
	n.WithEnv("FAKE_NPM=incomplete").RunCommand(n.NpxPath, "--package="+spec).AssertSuccess()
	return FindNpxEntry(n.t, n.CacheDir, spec)
}

// FindNpxEntry returns the entry of cache in which npx has installed the named package.
func FindNpxEntry(t T, cache, name string) string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(cache, "_npx", "*", "node_modules", name))
	if err != nil || len(found) != 1 {
		t.Fatalf("expected one npx cache entry with package %s, found %q", name, found)
	}
	return found[0][:len(found[0])-len("/node_modules/"+name)]
}

// ListBackups returns the paths of the backups that repairs have created in cache.
func ListBackups(t T, cache string) []string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(cache, ".mcp-connect", "backups", "*"))
	AssertNoError(t, err)
	return found
}

// HashDirectory returns a digest of the names, modes, link targets and contents of all files under dir.
func HashDirectory(t T, dir string) string {
	t.Helper()
	sum := sha256.New()
	tree := os.DirFS(dir)
	AssertNoError(t, fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		AssertNoError(t, err)
		info, err := fs.Lstat(tree, name)
		AssertNoError(t, err)
		var content []byte
		var target string
		if info.Mode().IsRegular() {
			content, err = fs.ReadFile(tree, name)
		} else if !info.IsDir() {
			target, err = fs.ReadLink(tree, name)
		}
		fmt.Fprintf(sum, "%q %v %q %x\n", name, info.Mode(), target, sha256.Sum256(content))
		return err
	}))
	return fmt.Sprintf("%x", sum.Sum(nil))
}
