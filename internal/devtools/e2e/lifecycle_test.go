package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestRelayDeliversResponsesAtEOF(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	agent := startRelayAgent(t, config.Entry{URL: service.GetURL()})
	first := agent.SendRequest("tools/call", `{"name":"slow","arguments":{"steps":1,"ms":200}}`)
	agent.WriteStdin(`{"jsonrpc":"2.0","id":"unended","method":"tools/call",` +
		`"params":{"name":"echo","arguments":{"text":"last"}}}`)
	agent.Wait().AssertSuccess()
	requireFields(t, agent.WaitForResponse(first), resultTextPath, "done")
	requireFields(t, agent.WaitForResponse(`"unended"`), resultTextPath, "last")
}

func TestRelayRefusesServerRequestsAfterEOF(t *testing.T) {
	t.Parallel()
	agent, server := startScriptedStdio(t)
	id := agent.SendRequest("tools/call", `{"name":"ask"}`)
	call := server.readNextAfterHandshake()
	server.sendLine(`{"jsonrpc":"2.0","id":"q","method":"roots/list"}`)
	agent.WaitForMessage("roots/list")
	agent.CloseStdin()
	requireFields(t, server.readNextAfterHandshake(), "id", "q", "error.message", "the agent has disconnected")
	server.sendResult(call, `{"content":[],"ok":1}`)
	requireFields(t, agent.WaitForResponse(id), "result.ok", "1")
	agent.Wait().AssertSuccess()
}

// The server, its child and its grandchild all ignore EOF and SIGTERM.
func TestRelayTerminatesTheProcessTreeOnExit(t *testing.T) {
	t.Parallel()
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\n"
	type bridge struct {
		*exec.Cmd
		stdin, stdout *os.File
	}
	for name, end := range map[string]func(bridge) error{
		"EOF":          func(b bridge) error { return b.stdin.Close() },
		"SIGTERM":      func(b bridge) error { return b.Process.Signal(syscall.SIGTERM) },
		"kill -9":      func(b bridge) error { return b.Process.Kill() },
		"parent death": func(b bridge) error { return b.Process.Kill() },
		"broken pipe": func(b bridge) error {
			b.stdout.Close()
			_, err := b.stdin.WriteString(ping)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "SIGTERM" && runtime.GOOS == "windows" {
				t.Skip("Windows has no SIGTERM")
			}
			t.Parallel()
			peer := newStdioPeer(t, "stubborn", "2")
			argv := relayCommand
			if name == "parent death" {
				argv = append([]string{peer.entry.Command, "parent"}, argv...)
			}
			cmd := newRelayHome(t, peer.entry).NewCommand(argv...)
			childStdin, stdin, err := os.Pipe()
			harness.AssertNoError(t, err)
			defer stdin.Close()
			stdout, childStdout, err := os.Pipe()
			harness.AssertNoError(t, err)
			defer stdout.Close()
			cmd.Stdin, cmd.Stdout = childStdin, childStdout
			harness.AssertNoError(t, cmd.Start())
			defer func() { _ = cmd.Process.Kill(); _ = cmd.Wait() }()
			childStdin.Close()
			childStdout.Close()

			fmt.Fprintln(stdin, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{}}`)
			tree := []*stdioConn{peer.acceptProcess(), peer.acceptProcess(), peer.acceptProcess()}
			harness.AssertNoError(t, end(bridge{Cmd: cmd, stdin: stdin, stdout: stdout}))
			for _, process := range tree {
				process.waitForExit()
			}
			if name == "parent death" {
				// The bridge is not a child of the test, but a write to its stdin fails after it exits.
				harness.WaitUntil(t, "the bridge's exit", func() bool {
					_, err := stdin.WriteString("\n")
					return err != nil
				})
			}
		})
	}
}

// The interrupted call has an unknown outcome, and is not resent to the new process.
func TestRelayRestartsACrashedServer(t *testing.T) {
	t.Parallel()
	peer := newStdioPeer(t)
	agent := startRelayAgent(t, peer.entry)
	id := agent.SendRequest("tools/call", `{"name":"first"}`)
	server := peer.acceptProcess()
	server.readNextAfterHandshake()
	server.Close()
	requireFields(t, agent.WaitForResponse(id), resultCodePath, "RUNTIME_UNAVAILABLE", resultOutcomePath, "unknown")

	id, server = agent.SendRequest("tools/call", `{"name":"second"}`), peer.acceptProcess()
	call := server.readNextAfterHandshake()
	requireFields(t, call, "params.name", "second")
	server.sendResult(call, `{"content":[],"ok":1}`)
	requireFields(t, agent.WaitForResponse(id), "result.ok", "1")
}

func TestRelayRefusesToBeItsOwnUpstream(t *testing.T) {
	t.Parallel()
	t.Run("directly", func(t *testing.T) {
		t.Parallel()
		result := newRelayHome(t, config.Entry{Command: relayCommand[0], Args: relayCommand[1:]}).
			RunCommand(relayCommand...)
		requireFields(t, result.AssertExitCode(2).ParseStderr(), "code", "CONFIG_INVALID", "stage", "mcp_start")
	})
	t.Run("through a launcher", func(t *testing.T) {
		t.Parallel()
		launcher := newStdioPeer(t).entry.Command
		home := newRelayHome(t, config.Entry{Command: launcher, Args: append([]string{"parent"}, relayCommand...)})
		result := home.RunCommand("mcp-connect", "tools", "peer", "--server-stderr").AssertExitCode(3)
		if !strings.Contains(result.Stderr, `"code":"CONFIG_INVALID","stage":"mcp_start"`) {
			t.Error(result)
		}
	})
	t.Run("accepts a server of the same name in another config", func(t *testing.T) {
		t.Parallel()
		peer := newStdioPeer(t)
		inner := filepath.Join(t.TempDir(), "inner.json")
		writeRelayConfig(t, inner, peer.entry)
		agent := startRelayAgent(t, config.Entry{
			Command: "mcp-connect", Args: []string{"mcp", "peer", "--config", inner},
		})
		id := agent.SendRequest("x/any", `{}`)
		server := peer.acceptProcess()
		server.sendResult(server.readNextAfterHandshake(), `{"content":[],"ok":1}`)
		requireFields(t, agent.WaitForResponse(id), "result.ok", "1")
		agent.Wait().AssertSuccess()
	})
}
