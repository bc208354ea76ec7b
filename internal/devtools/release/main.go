// Command release builds the release artifacts: for each target an archive and an
// npm tarball, and their checksums. It needs only Go, and publishes nothing.
// Run it from the root of a checkout:
//
//	go run ./internal/devtools/release [-out DIR] [OS/ARCH...]
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	outputDirectory := flag.String("out", "dist", "write the files into this `directory`")
	flag.Parse()
	if err := buildRelease(*outputDirectory, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func buildRelease(outputDirectory string, names []string) error {
	selected, err := selectTargets(names)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(outputDirectory, 0o755); err != nil {
		return err
	}
	var checksums strings.Builder
	for _, t := range selected {
		packages, err := t.buildPackages()
		if err != nil {
			return fmt.Errorf("cannot build for %s: %w", t, err)
		}
		for _, name := range slices.Sorted(maps.Keys(packages)) {
			path := filepath.Join(outputDirectory, name)
			data := packages[name]
			if err := os.WriteFile(path, data, 0o644); err != nil {
				return err
			}
			fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(data), name)
			fmt.Printf("%5.1f MB  %s\n", float64(len(data))/1e6, path)
		}
	}
	return os.WriteFile(filepath.Join(outputDirectory, "SHA256SUMS"), []byte(checksums.String()), 0o644)
}

// selectTargets returns the named targets, or all targets if names is empty.
func selectTargets(names []string) ([]target, error) {
	if len(names) == 0 {
		return targets, nil
	}
	var selected []target
	for _, name := range names {
		i := slices.IndexFunc(targets, func(t target) bool { return t.String() == name })
		if i < 0 {
			return nil, fmt.Errorf("unknown target %q: expected one of %v", name, targets)
		}
		selected = append(selected, targets[i])
	}
	return selected, nil
}
