package launch

import (
	"os"
	"path/filepath"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/npx"
	"mcp-connect/internal/platform/environ"
)

// Options describe a launch that differs from the caller's own. All are optional paths.
type Options struct {
	// LaunchFile is the agent config that has the server's entry.
	LaunchFile string
	NodePath   string
	NpmCLI     string
	NpmCache   string
}

// IsZero reports whether no option is set.
func (o Options) IsZero() bool { return o == Options{} }

// resolvePaths returns o with absolute paths.
func (o Options) resolvePaths(env environ.Environment) Options {
	for _, path := range []*string{&o.LaunchFile, &o.NodePath, &o.NpmCLI, &o.NpmCache} {
		if *path != "" {
			*path = env.ResolvePath(*path)
		}
	}
	return o
}

// newRuntime validates the paths, so that a mistyped one is not reported as a broken server.
func (o Options) newRuntime() (npx.Runtime, error) {
	runtime := npx.Runtime{Node: o.NodePath, Npm: o.NpmCLI, Cache: o.NpmCache}
	if script, err := filepath.EvalSymlinks(runtime.Npm); runtime.Npm != "" && err == nil {
		runtime.Npm = script
	}
	scriptName := filepath.Base(runtime.Npm)
	switch {
	case runtime.Node != "" && !isFile(runtime.Node):
		return runtime, apperror.NewInvalidInput("cannot use --node-path: %s is not a file", runtime.Node).
			WithAction("give the path of the node program")
	case runtime.Npm != "" && (!isFile(runtime.Npm) || scriptName != "npm-cli.js" && scriptName != "npx-cli.js"):
		return runtime, apperror.NewInvalidInput("cannot use --npm-cli: %s is not npm's script", runtime.Npm).
			WithAction("give the path of node_modules/npm/bin/npm-cli.js")
	case isFile(runtime.Cache):
		return runtime, apperror.NewInvalidInput("cannot use --npm-cache: %s is not a directory", runtime.Cache).
			WithAction("give the directory that contains _npx")
	}
	return runtime, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// formatFlags returns the command-line flags for the options that are set.
func (o Options) formatFlags() []string {
	var flags []string
	for _, option := range []struct{ flag, path string }{
		{"--launch-file", o.LaunchFile},
		{"--node-path", o.NodePath},
		{"--npm-cli", o.NpmCLI},
		{"--npm-cache", o.NpmCache},
	} {
		if option.path != "" {
			flags = append(flags, option.flag, option.path)
		}
	}
	return flags
}
