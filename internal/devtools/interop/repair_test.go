//go:build interop && unix

package interop

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/npx"
	"mcp-connect/internal/platform/environ"
)

const memoryPackage = "@modelcontextprotocol/server-memory"

// An npmFixture is a home with the real npm, a separate cache and the server "memory".
type npmFixture struct {
	*harness.Home
	t        *testing.T
	cache    string
	spec     string
	registry *registry
}

func newNpmFixture(t *testing.T) npmFixture {
	manifest, err := os.ReadFile(resolvePath(t, "node_modules/"+memoryPackage+"/package.json"))
	harness.AssertNoError(t, err)
	// Without a version, npm 11 reinstalls a missing module automatically.
	spec := memoryPackage + "@" + harness.JSON(manifest).GetString("version")
	home := harness.New(t)
	registry := startRegistry(t)
	cache := filepath.Join(home.Dir, "npm 缓存")
	// With a package.json here, npm does not search parent directories for a project.
	harness.AssertNoError(t, os.WriteFile(filepath.Join(home.Dir, "package.json"), []byte("{}"), 0o600))
	npmrc := "cache=" + cache + "\nregistry=" + registry.URL +
		"\naudit=false\nfund=false\nupdate-notifier=false\nignore-scripts=true\n"
	harness.AssertNoError(t, os.WriteFile(filepath.Join(home.Dir, ".npmrc"), []byte(npmrc), 0o600))
	home = home.WithEnv("PATH=" + filepath.Dir(findProgram(t, "node")) + ":/usr/bin:/bin")
	home.RunCommand("mcp-connect", "add", "memory", "--", "npx", "-y", spec).AssertSuccess()
	return npmFixture{Home: home, t: t, cache: cache, spec: spec, registry: registry}
}

// startServerDirectly starts and initializes the server without mcp-connect, as an agent would.
func (f npmFixture) startServerDirectly() *harness.Agent {
	f.t.Helper()
	agent := f.StartAgent(findProgram(f.t, "npx"), "-y", f.spec)
	agent.Initialize()
	assertEqual(f.t, "lists read_graph", slices.Contains(agent.ListTools(), "read_graph"), true)
	return agent
}

func TestRepairWithRealNpm(t *testing.T) {
	t.Parallel()
	f := newNpmFixture(t)
	f.RunCommand(findProgram(t, "npx"), "-y", "--package=ms", "node", "--version").AssertSuccess()
	neighbour := harness.FindNpxEntry(t, f.cache, "ms")
	neighbourDigest := harness.HashDirectory(t, neighbour)

	server := f.startServerDirectly()
	entry := harness.FindNpxEntry(t, f.cache, memoryPackage)
	assertEqual(t, "error code while the server runs", f.RunCommand("mcp-connect", "repair", "memory", "--json").
		AssertExitCode(3).ParseStderr().GetString("code"), "MCP_STILL_RUNNING")
	server.Wait()

	for i, testCase := range []struct {
		reason npx.ProblemKind
		damage func() error
	}{
		{npx.DependencyIncomplete, func() error { return os.RemoveAll(filepath.Join(entry, "node_modules/zod")) }},
		{npx.ManifestMissing, func() error { return os.Remove(filepath.Join(entry, "package.json")) }},
		{npx.RenameLeftover, func() error { // the first step of an npm upgrade
			return os.Rename(filepath.Join(entry, "node_modules/zod"),
				filepath.Join(entry, "node_modules/.zod-AbCd1234"))
		}},
	} {
		harness.AssertNoError(t, testCase.damage())
		diagnosis := f.RunCommand("mcp-connect", "doctor", "memory", "--json").ParseStdout()
		assertEqual(t, "damage", diagnosis.GetString("installation.problems.0.reason"), string(testCase.reason))
		assertEqual(t, "launch", diagnosis.GetString("status"), "stdio_launch_failed")

		damagedDigest := harness.HashDirectory(t, entry)
		report := f.RunCommand(append(f.SplitCommandLine(diagnosis.GetString("next_command")), "--json")...).
			AssertSuccess().ParseStdout()
		assertEqual(t, "status", report.GetString("status"), "repaired")
		assertEqual(t, "entry", report.GetString("cache_entry"), entry)
		assertEqual(t, "backup", harness.HashDirectory(t, report.GetString("backup_path")), damagedDigest)
		assertEqual(t, "backups", len(harness.ListBackups(t, f.cache)), i+1)
		f.startServerDirectly().Wait()
		assertEqual(t, "neighbour", harness.HashDirectory(t, neighbour), neighbourDigest)
	}
}

func TestRepairKilledInARealReinstall(t *testing.T) {
	t.Parallel()
	f := newNpmFixture(t)
	f.startServerDirectly().Wait()
	entry := harness.FindNpxEntry(t, f.cache, memoryPackage)
	harness.AssertNoError(t, os.RemoveAll(filepath.Join(entry, "node_modules/zod")))
	damagedDigest := harness.HashDirectory(t, entry)

	f.registry.stalledPackage.Store(new("node_modules/zod"))
	repair := f.StartProcess("mcp-connect", "repair", "memory", "--json")
	harness.WaitUntil(t, "npm to install the top-level package", func() bool {
		moved := len(harness.ListBackups(t, f.cache)) > 0
		_, err := os.Stat(filepath.Join(entry, "node_modules", memoryPackage, "package.json"))
		return moved && err == nil
	})
	if runtime.GOOS == "linux" {
		assertEqual(t, "npm shares the lock",
			len(listOpenDescriptors(t, filepath.Join(f.cache, ".mcp-connect/locks", filepath.Base(entry)))) > 1, true)
	}
	repair.Kill()
	f.registry.stalledPackage.Store(nil)

	harness.WaitUntil(t, "the killed run's npm to exit", func() bool {
		result := f.RunCommand("mcp-connect", "journal", "resume", "--json")
		if result.ExitCode == 0 {
			assertEqual(t, "state", result.ParseStdout().GetString("runs.0.state"), "probed")
		} else if result.ParseStderr().GetString("code") != "REPAIR_ALREADY_RUNNING" {
			t.Fatalf("%s", result)
		}
		return result.ExitCode == 0
	})
	backups := harness.ListBackups(t, f.cache)
	assertEqual(t, "backups", len(backups), 1)
	assertEqual(t, "backup", harness.HashDirectory(t, backups[0]), damagedDigest)
	f.startServerDirectly().Wait()
}

// listOpenDescriptors returns the descriptors, of any process, that are open on path.
func listOpenDescriptors(t *testing.T, path string) []string {
	descriptors, err := filepath.Glob("/proc/[0-9]*/fd/*")
	harness.AssertNoError(t, err)
	return slices.DeleteFunc(descriptors, func(descriptor string) bool {
		target, _ := os.Readlink(descriptor) // it may have been closed since
		return target != path
	})
}

func TestCacheEntryPathMatchesRealNpm(t *testing.T) {
	t.Parallel()
	f := newNpmFixture(t)
	harness.AssertNoError(t, os.Mkdir(filepath.Join(f.Dir, "本地 包"), 0o700))
	harness.AssertNoError(t, os.WriteFile(filepath.Join(f.Dir, "本地 包", "package.json"),
		[]byte(`{"name": "local", "version": "1.0.0"}`), 0o600))
	for _, argv := range [][]string{
		{"npx", "-y", "--package", "ms@*", "node", "--version"},
		{
			"npx", "--yes", "-p", "ms", "-p", "ms-alias@npm:ms", "-p", "@hono/node-server",
			"-p", "ms_alias@npm:ms", "node", "--version",
		},
		{"npx", "-y", "--cache", "another cache", "--package=./本地 包", "node", "--version"},
		{"npm", "exec", "--yes", "--package=ms", "--", "node", "--version"},
	} {
		f.RunCommand(append([]string{findProgram(t, argv[0])}, argv[1:]...)...).AssertSuccess()
		launch, _ := npx.ParseLaunch(config.Entry{Command: argv[0], Args: argv[1:], Cwd: f.Dir},
			environ.Environment{Variables: f.NewCommand("mcp-connect").Env})
		if found := launch.InspectEntry(); !found.Exists || found.Problems != nil {
			t.Errorf("after %q, found %+v", argv, found)
		}
	}
}
