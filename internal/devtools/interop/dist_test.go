//go:build interop && unix

package interop

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/internal/platform/version"
)

// An argvBuilder returns the command line that starts mcp-connect or shiliu.
type argvBuilder func(program string) []string

func newArgvBuilder(dir string) argvBuilder {
	return func(program string) []string { return []string{filepath.Join(dir, program)} }
}

// runInDirectory runs a tool with the inherited environment, so that it uses Go's caches.
func runInDirectory(t *testing.T, dir string, argv ...string) {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// runMainUseCase logs in, calls a tool through the bridge and from the command line, and
// returns the service.
func runMainUseCase(t *testing.T, home *harness.Home, buildArgv argvBuilder) *mockserver.Service {
	t.Helper()
	for _, name := range []string{"mcp-connect", "shiliu"} {
		assertEqual(t, name+" --version",
			home.RunCommand(append(buildArgv(name), "--version")...).AssertSuccess().Stdout, version.Number+"\n")
	}
	service := harness.StartMockServer(t, mockserver.Options{RequireLogin: true})
	login := home.RunCommand(buildArgv.buildShiliuCommand(service, "login", "--no-wait",
		"--json", "--store", "file")...).AssertSuccess().ParseStdout()
	harness.AssertNoError(t, service.ApproveLogin(login.GetString("user_code")))
	// The printed command must work unmodified, although the program is not on PATH.
	poll := home.SplitCommandLine(login.GetString("poll_command"))
	assertEqual(t, "polls by the full path", filepath.IsAbs(poll[0]), true)
	assertEqual(t, "login",
		home.RunCommand(append(poll, "--wait")...).AssertSuccess().ParseStdout().GetString("status"), "success")

	assertAddSucceeds(t, home.StartAgent(buildArgv.buildShiliuCommand(service, "mcp")...)).Wait().AssertSuccess()
	assertEqual(t, "call", home.RunCommand(buildArgv.buildShiliuCommand(service, "call", "add", "a=2", "b=3")...).
		AssertSuccess().ParseStdout().GetString("content.0.text"), "5")
	home.RunCommand(append(buildArgv("mcp-connect"), "tools", service.GetURL())...).AssertExitCode(5)
	return service
}

func (buildArgv argvBuilder) buildShiliuCommand(service *mockserver.Service, args ...string) []string {
	return append(buildArgv("shiliu"), harness.BuildShiliuCommand(service, args...)[1:]...)
}

func assertAddSucceeds(t *testing.T, agent *harness.Agent) *harness.Agent {
	t.Helper()
	agent.Initialize()
	assertEqual(t, "through the bridge", agent.CallTool("add", `{"a":2,"b":3}`).GetString("result.content.0.text"), "5")
	return agent
}

func TestDistribution(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	runInDirectory(t, "../../..", "go", "run", "./internal/devtools/release",
		"-out", dist, runtime.GOOS+"/"+runtime.GOARCH)
	name := fmt.Sprintf("mcp-connect-%s-%s-%s", version.Number, runtime.GOOS, runtime.GOARCH)
	archive, tarball := filepath.Join(dist, name+".tar.gz"), filepath.Join(dist, name+"-npm.tgz")
	readBytes := func(path string) []byte {
		data, err := os.ReadFile(path)
		harness.AssertNoError(t, err)
		return data
	}
	assertEqual(t, "checksums", string(readBytes(filepath.Join(dist, "SHA256SUMS"))),
		fmt.Sprintf("%x  %s-npm.tgz\n%x  %[2]s.tar.gz\n", sha256.Sum256(readBytes(tarball)),
			name, sha256.Sum256(readBytes(archive))))

	t.Run("archive", func(t *testing.T) {
		home := harness.New(t).WithEnv("PATH=")
		runInDirectory(t, home.Dir, "tar", "-xzf", archive)
		for _, document := range []string{"LICENSE", "README.md", "THIRD_PARTY_LICENSES"} {
			assertEqual(t, "has "+document, len(readBytes(filepath.Join(home.Dir, name, document))) > 0, true)
		}
		runMainUseCase(t, home, newArgvBuilder(filepath.Join(home.Dir, name)))
	})

	t.Run("npm install", func(t *testing.T) {
		home := newOfflineNpmHome(t)
		prefix := filepath.Join(home.Dir, "prefix")
		home.RunCommand(findProgram(t, "npm"), "install", "--global", "--prefix", prefix, tarball).AssertSuccess()
		buildArgv := newArgvBuilder(filepath.Join(prefix, "bin"))
		service := runMainUseCase(t, home, buildArgv)
		agent := assertAddSucceeds(t, home.StartAgent(buildArgv.buildShiliuCommand(service, "mcp")...))
		agent.SendSignal(syscall.SIGTERM)
		agent.Wait().AssertSuccess()
	})

	t.Run("npx", func(t *testing.T) {
		home := newOfflineNpmHome(t)
		buildArgv := argvBuilder(func(name string) []string {
			return []string{findProgram(t, "npx"), "-y", "--package", tarball, name}
		})
		service := runMainUseCase(t, home, buildArgv)

		home.RunCommand(buildArgv.buildShiliuCommand(service, "install", "--agent", "cursor")...).AssertSuccess()
		var config struct {
			Servers map[string]struct {
				Command string
				Args    []string
			} `json:"mcpServers"`
		}
		harness.AssertNoError(t, harness.JSON(readBytes(filepath.Join(home.Dir, ".cursor/mcp.json"))).Decode(&config))
		harness.AssertNoError(t, os.RemoveAll(filepath.Join(home.Dir, ".npm")))
		assertEqual(t, "entries", len(config.Servers), 1)
		for _, entry := range config.Servers {
			assertEqual(t, entry.Command+" is in the state directory",
				strings.HasPrefix(entry.Command, home.GetStatePath()), true)
			assertAddSucceeds(t, home.WithEnv("PATH=").StartAgent(slices.Insert(entry.Args, 0, entry.Command)...)).
				Wait().AssertSuccess()
		}
	})
}

// newOfflineNpmHome returns a home whose PATH has npm, and not the product.
func newOfflineNpmHome(t *testing.T) *harness.Home {
	home := harness.New(t)
	// With a package.json here, npm does not search parent directories for a project.
	harness.AssertNoError(t, os.WriteFile(filepath.Join(home.Dir, "package.json"), []byte("{}"), 0o600))
	const npmrc = "offline=true\naudit=false\nupdate-notifier=false\nignore-scripts=true\n"
	harness.AssertNoError(t, os.WriteFile(filepath.Join(home.Dir, ".npmrc"), []byte(npmrc), 0o600))
	return home.WithEnv("PATH=" + filepath.Dir(findProgram(t, "node")) + ":/usr/bin:/bin")
}

// This installs the last commit, and not the working tree.
func TestGoInstallFromAClone(t *testing.T) {
	t.Parallel()
	checkout, err := filepath.Abs("../../..")
	harness.AssertNoError(t, err)
	clone, bin := t.TempDir(), t.TempDir()
	runInDirectory(t, clone, "git", "clone", "file://"+checkout, ".")
	runInDirectory(t, clone, "env", "GOBIN="+bin, "go", "install", "./cmd/mcp-connect", "./cmd/shiliu")
	harness.AssertNoError(t, os.RemoveAll(clone))
	runMainUseCase(t, harness.New(t).WithEnv("PATH="), newArgvBuilder(bin))
}
