//go:build interop && unix

package interop

import (
	"os"
	"path/filepath"
	"testing"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// Each shell receives a command line with tab characters, and runs the completed line.
func TestCompletionInRealShells(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	for shell, testCase := range map[string]struct{ startupFile, load string }{
		"bash": {".bashrc", `eval "$(mcp-connect completion bash)"; PS1=ready:`},
		"zsh":  {".zshrc", `autoload compinit; compinit -u; eval "$(mcp-connect completion zsh)"; PS1=ready:`},
		"fish": {
			".config/fish/config.fish", `mcp-connect completion fish | source; function fish_prompt; echo ready:; end`,
		},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			home := harness.New(t)
			home = home.WithEnv("TERM=xterm",
				"PATH="+filepath.Dir(home.NewCommand("mcp-connect").Path)+":/usr/bin:/bin")
			home.RunCommand("mcp-connect", "add", "docs", service.GetURL()).AssertSuccess()
			home.RunCommand("mcp-connect", "tools").AssertSuccess()
			// Fish would otherwise fill this directory from every man page, in the background.
			harness.AssertNoError(t,
				os.MkdirAll(filepath.Join(home.Dir, ".local/share/fish/generated_completions"), 0o700))
			startupFile := filepath.Join(home.Dir, testCase.startupFile)
			resultPath := filepath.Join(home.Dir, "the result.json")
			harness.AssertNoError(t, os.MkdirAll(filepath.Dir(startupFile), 0o700))
			harness.AssertNoError(t, os.WriteFile(startupFile, []byte(testCase.load+"\n"), 0o600))
			harness.AssertNoError(t, os.WriteFile(resultPath, nil, 0o600))

			terminal := home.StartInTerminal(findProgram(t, shell), "-i")
			terminal.WaitForOutput("ready:")
			terminal.WriteStdin("mcp-connect cal\tdo\tec\tte\thello --for\t--out the\t\r")
			terminal.WaitForOutput("SHA-256")
			result, err := os.ReadFile(resultPath)
			harness.AssertNoError(t, err)
			assertEqual(t, "result", harness.JSON(result).GetString("content.0.text"), "hello")
		})
	}
}
