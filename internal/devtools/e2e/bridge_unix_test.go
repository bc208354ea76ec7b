//go:build unix

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// createFullPipe returns the write end of a pipe on which the next write blocks.
func createFullPipe(t *testing.T) *os.File {
	t.Helper()
	reader, writer, err := os.Pipe()
	harness.AssertNoError(t, err)
	t.Cleanup(func() { reader.Close(); writer.Close() })
	descriptor := int(writer.Fd())
	harness.AssertNoError(t, syscall.SetNonblock(descriptor, true))
	for err == nil {
		_, err = syscall.Write(descriptor, []byte("\n"))
	}
	if !errors.Is(err, syscall.EAGAIN) {
		t.Fatal(err)
	}
	harness.AssertNoError(t, syscall.SetNonblock(descriptor, false))
	return writer
}

func TestBridgeWorksWhenItsStderrIsNeverRead(t *testing.T) {
	t.Parallel()
	cmd := newRelayHome(t, startHTTPPeer(t, httpScript{})).NewCommand(relayCommand...)
	cmd.Stderr = createFullPipe(t)
	stdin, err := cmd.StdinPipe()
	harness.AssertNoError(t, err)
	stdout, err := cmd.StdoutPipe()
	harness.AssertNoError(t, err)
	harness.AssertNoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	watchdog := time.AfterFunc(harness.WaitTimeout, func() { _ = cmd.Process.Kill() })
	defer watchdog.Stop()

	fmt.Fprintln(stdin, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	response, err := bufio.NewReader(stdout).ReadString('\n')
	harness.AssertNoError(t, err)
	requireFields(t, harness.JSON(response), "result.tools", "[]")
	harness.AssertNoError(t, stdin.Close())
	harness.AssertNoError(t, cmd.Wait())
}

func TestInstallOnATerminalLogsIn(t *testing.T) {
	t.Parallel()
	user := newPresetFixture(t, mockserver.Options{})
	login := user.beginLogin() // install continues it, so its user code is known
	install := user.StartInTerminal(harness.BuildShiliuCommand(user.service, "install", "-a", "cursor",
		"--no-browser")...)
	install.WaitForOutput(login.GetString("user_code"))
	user.approveLogin(login)
	install.Wait().AssertSuccess()
	assertFields(t, user.runShiliu("call", "echo", "text=authorized").AssertSuccess().ParseStdout(),
		"content.0.text=authorized")
}
