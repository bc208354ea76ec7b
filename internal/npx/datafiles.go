package npx

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// An entryFile is a regular file, symbolic link or empty directory of an entry or a backup.
type entryFile struct {
	sourcePath string
	// name is its path in a fresh entry: relative, with slashes.
	name string
	mode fs.FileMode
	// owner is nil for a file outside every package.
	owner *installedPackage
	// isData is true if no package shipped it and it is not native code.
	isData bool
	// isModified is true if it was written after the install.
	isModified bool
}

// An entryScanner lists the files of an entry or a backup, except npm's own and node-gyp's output.
type entryScanner struct {
	cache  string
	record installRecord
	files  []entryFile
}

func scanEntry(cache, directory string) ([]entryFile, error) {
	if !pathExists(directory) {
		return nil, nil
	}
	scanner := entryScanner{cache: cache, record: readInstallRecord(directory)}
	err := scanner.scanDirectory(directory, ".", nil)
	return scanner.files, err
}

func (s *entryScanner) scanDirectory(sourcePath, name string, owner *installedPackage) error {
	children, err := os.ReadDir(sourcePath)
	if err != nil {
		return err
	}
	if len(children) == 0 && name != "." && !containsPackages(name) {
		return s.addFile(sourcePath, name, owner)
	}
	// In reverse order a package precedes its rename leftover, and so takes precedence in a restore.
	for _, child := range slices.Backward(children) {
		childPath, childName := filepath.Join(sourcePath, child.Name()), path.Join(name, child.Name())
		switch {
		case isInstallOutput(childName, owner):
		case child.IsDir() && containsPackages(name):
			err = s.scanPackage(childPath, childName, owner)
		case child.IsDir():
			err = s.scanDirectory(childPath, childName, owner)
		case child.Type().IsRegular(), child.Type() == fs.ModeSymlink && !containsPackages(name):
			err = s.addFile(childPath, childName, owner)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scanPackage scans a subdirectory of node_modules or of a scope.
func (s *entryScanner) scanPackage(sourcePath, name string, parent *installedPackage) error {
	// After an interrupted upgrade, the data is in the directory that npm renamed.
	if original, ok := parseLeftoverName(path.Base(name)); ok {
		name = path.Join(path.Dir(name), original)
	}
	if strings.ContainsAny(path.Base(name)[:1], "@.") {
		return s.scanDirectory(sourcePath, name, parent)
	}
	return s.scanDirectory(sourcePath, name, s.record.readPackage(s.cache, sourcePath, name))
}

func (s *entryScanner) addFile(sourcePath, name string, owner *installedPackage) error {
	info, err := os.Lstat(sourcePath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // during a dry run, the running server may remove a file
	} else if err != nil {
		return err
	}
	file := entryFile{sourcePath: sourcePath, name: name, mode: info.Mode(), owner: owner, isData: true}
	if owner != nil {
		if name == owner.directory {
			return nil // npm created the directory and extracted nothing
		}
		file.isData = !owner.isShipped(strings.TrimPrefix(name, owner.directory+"/"), info.ModTime())
		file.isModified = owner.isWrittenAfterInstall(info.ModTime())
	}
	file.isData = file.isData && !file.isNativeCode()
	s.files = append(s.files, file)
	return nil
}

// containsPackages reports whether directory is a node_modules, or a scope in one.
func containsPackages(directory string) bool {
	parent, base := path.Split(directory)
	return base == "node_modules" || strings.HasPrefix(base, "@") && path.Base(parent) == "node_modules"
}

// isInstallOutput reports whether npm or node-gyp generates name.
func isInstallOutput(name string, owner *installedPackage) bool {
	switch name {
	case "package.json", "package-lock.json", "concurrency.lock", "node_modules/.package-lock.json":
		return true
	}
	isBinDirectory := strings.HasSuffix("/"+name, "/node_modules/.bin")
	return isBinDirectory || owner != nil && owner.usesNodeGyp && name == owner.directory+"/build"
}

// isNativeCode reports whether f is a native module, library or executable. Such a
// file is built or downloaded, and may be the cause of the repair.
func (f entryFile) isNativeCode() bool {
	if !f.mode.IsRegular() {
		return false
	}
	switch strings.ToLower(path.Ext(f.name)) {
	case ".node", ".so", ".dylib", ".dll", ".exe":
		return true
	}
	file, err := os.Open(f.sourcePath)
	if err != nil {
		return false // copying it reports the error
	}
	defer file.Close()
	var magic [4]byte
	_, _ = io.ReadFull(file, magic[:]) // a shorter file matches nothing
	const elf, machO, universalMachO = "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"
	return slices.Contains([]string{elf, machO, universalMachO}, string(magic[:]))
}

// ListDataFiles returns the files that no package shipped, relative to the entry: its own,
// and those of the backups that a failed repair has not restored. It changes nothing.
func (e CacheEntry) ListDataFiles() ([]string, error) {
	var names []string
	for _, directory := range append(e.listUnrestoredBackups(), string(e)) {
		files, err := scanEntry(e.GetCacheDirectory(), directory)
		if err != nil {
			return nil, e.newScanError(err)
		}
		for _, file := range files {
			if file.isData {
				names = append(names, file.name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
