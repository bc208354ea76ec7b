//go:build stress && linux

package stress

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/internal/mcp/wire"
)

// testAroundLimit calls test with the largest size within a limit, a size just over it and a size far over
// it, each with a new home.
func testAroundLimit(
	t *testing.T, name string, under, over, far int, test func(f homeFixture, size int, withinLimit bool),
) {
	for _, size := range []int{under, over, far} {
		t.Run(fmt.Sprint(name, "/", size), func(t *testing.T) { test(newHomeFixture(t), size, size == under) })
	}
}

// A stdinWriter is an io.Writer for the stdin of a process.
type stdinWriter struct{ *harness.Agent }

func (k stdinWriter) Write(p []byte) (int, error) {
	k.WriteStdin(string(p))
	return len(p), nil
}

func TestMessageSizeLimit(t *testing.T) {
	const (
		call  = `{"jsonrpc":"2.0","id":"large","method":"tools/call","params":{"name":"inflate","arguments":{`
		limit = "128 MiB"
	)
	// relayMessage passes the message that send writes through a bridge, followed by a small call.
	relayMessage := func(f homeFixture, transport string, withinLimit bool,
		send func(*harness.Agent)) (response string) {
		f.WriteConfig(map[string]config.Entry{"peer": rawServer{pageCount: 1}.startServer(f.t, transport)})
		agent := f.startLimited("mcp", "peer")
		agent.Initialize()
		send(agent)
		small := agent.SendRequest(wire.CallTool, `{"name":"add","arguments":{"a":2,"b":3}}`)
		for line := range strings.Lines(agent.Wait().AssertSuccess().Stdout) {
			if strings.Contains(line, `"id":"large"`) {
				response = line
			}
		}
		if response == "" || strings.Contains(response, limit) == withinLimit ||
			strings.Contains(response, `"text":"0`) != withinLimit {
			f.t.Errorf("unexpected response: %.500q", response)
		}
		if !strings.Contains(agent.GetStdout(), `"id":`+small+`,"result":{"content":[{"type":"text","text":"5"`) {
			f.t.Error("the call after the large message failed")
		}
		return response
	}
	for _, transport := range []string{transportStdio, transportJSON, transportEvents, transportLegacySSE} {
		testAroundLimit(t, "request/"+transport, 128*mib, 128*mib+1, 4096*mib,
			func(f homeFixture, size int, withinLimit bool) {
				relayMessage(f, transport, withinLimit, func(agent *harness.Agent) {
					writePadded(stdinWriter{agent}, call+`"pad":"`, "\"}}}\n", size+len("\n"))
				})
			})
		testAroundLimit(t, "response/"+transport, 128*mib, 128*mib+1, 4096*mib,
			func(f homeFixture, size int, withinLimit bool) {
				response := relayMessage(f, transport, withinLimit, func(agent *harness.Agent) {
					agent.SendLine(fmt.Sprintf(`%s"size":%d}}}`, call, size))
				})
				if withinLimit && len(response) < size {
					f.t.Errorf("the response has only %d bytes", len(response))
				}
			})
	}
	testAroundLimit(t, "call --out", 128*mib, 128*mib+1, 4096*mib, func(f homeFixture, size int, withinLimit bool) {
		f.WriteConfig(map[string]config.Entry{"peer": rawServer{pageCount: 1}.startServer(f.t, transportJSON)})
		f.assertLimitEnforced(f.startLimited("call", "peer", "inflate", fmt.Sprintf(`{"size":%d}`, size),
			"--out", "result.json").Wait(), withinLimit, limit)
	})
	testAroundLimit(t, "call --args-stdin", 127*mib, 128*mib+1, 4096*mib,
		func(f homeFixture, size int, withinLimit bool) {
			f.WriteConfig(map[string]config.Entry{"peer": rawServer{pageCount: 1}.startServer(f.t, transportJSON)})
			call := f.startLimited("call", "peer", "inflate", "--args-stdin")
			writePadded(stdinWriter{call}, `{"pad":"`, `"}`, size)
			f.assertLimitEnforced(call.Wait(), withinLimit, limit)
		})
}

// writeList writes a file of exactly size bytes, with numbered members between prefix and suffix. The part
// beyond 65 MiB is sparse.
func (f homeFixture) writeList(name, prefix, member, suffix string, size int) {
	var text strings.Builder
	text.WriteString(prefix)
	dense := min(size, 65*mib)
	for i := 0; text.Len() < dense-2*len(member)-len(suffix); i++ {
		fmt.Fprintf(&text, member, i)
	}
	text.WriteString(strings.Repeat(" ", dense-text.Len()-len(suffix)) + suffix)
	harness.AssertNoError(f.t, os.Truncate(f.writeFile(name, text.String()), int64(size)))
}

func TestConfigSizeLimit(t *testing.T) {
	const server = `"s%d": {"command": "npx", "args": ["-y", "@example/server", "."], "env": {"LEVEL": "info"}},` + "\n"
	testAroundLimit(t, "own", 64*mib, 64*mib+1, 64<<30, func(f homeFixture, size int, withinLimit bool) {
		f.memoryLimitMiB = 4096 // for 700,000 servers
		last := fmt.Sprintf(`"peer": %s}}`, wire.MustMarshal(rawServer{pageCount: 1}.startServer(f.t, transportJSON)))
		f.writeList(".mcp-connect/config.json", `{"mcpServers": {`, server, last, size)
		f.assertLimitEnforced(f.startLimited("tools", "peer").Wait(), withinLimit, "64 MiB")
	})
	// Editing TOML or YAML takes seconds for each MiB, so 64 MiB would exceed harness.WaitTimeout.
	for _, file := range []struct {
		agent                        string
		under                        int
		path, prefix, member, suffix string
	}{
		{
			agent: "claude-code", under: 64*mib - 4096, path: ".claude.json",
			prefix: `{"projects": {`, suffix: `"/": {}}}`,
			member: `"/src/%d": {"allowedTools": [], "lastCost": 0.25, "history": ["fix the tests"]},` + "\n",
		},
		{
			agent: "codex", under: 4 * mib, path: ".codex/config.toml",
			member: "[projects.\"/src/%d\"]\ntrust_level = \"trusted\"\n", suffix: "\n",
		},
		{
			agent: "goose", under: 4 * mib, path: ".config/goose/config.yaml",
			prefix: "projects:\n", member: "  project%d:\n    trust_level: trusted\n", suffix: "\n",
		},
	} {
		testAroundLimit(t, file.agent, file.under, 64*mib+1, 64<<30, func(f homeFixture, size int, withinLimit bool) {
			f.WriteConfig(map[string]config.Entry{"peer": rawServer{pageCount: 1}.startServer(f.t, transportJSON)})
			f.writeList(file.path, file.prefix, file.member, file.suffix, size)
			f.assertLimitEnforced(f.startLimited("install", "peer", "--agent", file.agent).Wait(),
				withinLimit, "64 MiB")
		})
	}
}

func TestListLimits(t *testing.T) {
	testAroundLimit(t, "pages", 1000, 1001, 1<<30, func(f homeFixture, pages int, withinLimit bool) {
		f.WriteConfig(map[string]config.Entry{"peer": rawServer{pageCount: pages}.startServer(f.t, transportJSON)})
		r := f.startLimited("tools", "peer").Wait()
		f.assertLimitEnforced(r, withinLimit, "1000 pages")
		if withinLimit && r.ParseStdout().GetString("count") != "1000" {
			f.t.Errorf("the tool count is %s, expected 1000", r.ParseStdout().GetString("count"))
		}
	})
	testAroundLimit(t, "pages of 4 MiB", 31, 33, 1000, func(f homeFixture, pages int, withinLimit bool) {
		f.WriteConfig(map[string]config.Entry{
			"peer": rawServer{pageCount: pages, pageSize: 4 * mib}.startServer(f.t, transportJSON),
		})
		f.assertLimitEnforced(f.startLimited("status", "peer").Wait(), withinLimit, "128 MiB")
	})
}

func TestSkillLimits(t *testing.T) {
	manifest := mockserver.NewSkillManifest("docs", "")
	publishSkill := func(f homeFixture, archive []byte) *mockserver.SkillSite {
		site := mockserver.StartSkillSite()
		f.t.Cleanup(site.Close)
		site.PublishSkill("docs", "archive", archive)
		return site
	}
	installSkill := func(f homeFixture, site *mockserver.SkillSite) harness.Result {
		return f.startLimited("skill", "install", "--source", site.URL, "--name", "docs", "--agent", "codex").Wait()
	}
	testAroundLimit(t, "download", 5*mib-8192, 5*mib+1, 1<<40, func(f homeFixture, size int, withinLimit bool) {
		randomData := make([]byte, min(size, 6*mib))
		_, _ = rand.Read(randomData) // it cannot fail
		site := publishSkill(f,
			mockserver.BuildTarGz(manifest, mockserver.SkillFile{Path: "noise", Content: string(randomData)}))
		if size > len(randomData) {
			site.SetHandler("/downloads/docs", func(w http.ResponseWriter, _ *http.Request) {
				writePadded(w, "", "", size)
			})
		}
		f.assertLimitEnforced(installSkill(f, site), withinLimit, "5 MiB")
	})
	builders := map[string]func(...mockserver.SkillFile) []byte{
		"tar": mockserver.BuildTarGz, "zip": mockserver.BuildZip,
	}
	for format, buildArchive := range builders {
		testAroundLimit(t, format+"/unpacked", 20*mib, 20*mib+1, 512*mib,
			func(f homeFixture, size int, withinLimit bool) {
				filler := mockserver.SkillFile{Path: "filler", Content: strings.Repeat("x", size-len(manifest.Content))}
				f.assertLimitEnforced(installSkill(f, publishSkill(f, buildArchive(manifest, filler))),
					withinLimit, "20 MiB")
			})
		testAroundLimit(t, format+"/entries", 1024, 1025, 40_000, func(f homeFixture, entries int, withinLimit bool) {
			files := []mockserver.SkillFile{manifest}
			for len(files) < entries {
				files = append(files, mockserver.SkillFile{Path: fmt.Sprint(len(files))})
			}
			f.assertLimitEnforced(installSkill(f, publishSkill(f, buildArchive(files...))), withinLimit, "1024 entries")
		})
	}
}

func TestSecretSizeLimit(t *testing.T) {
	testAroundLimit(t, "bytes", mib, mib+1, 4096*mib, func(f homeFixture, size int, withinLimit bool) {
		set := f.startLimited("secret", "set", "key")
		writePadded(stdinWriter{set}, "", "", size)
		f.assertLimitEnforced(set.Wait(), withinLimit, "1 MiB")
	})
}

func TestBatchParallelLimit(t *testing.T) {
	testAroundLimit(t, "parallel", 1024, 1025, 1<<30, func(f homeFixture, parallel int, withinLimit bool) {
		service := harness.StartMockServer(f.t, mockserver.Options{})
		f.WriteConfig(map[string]config.Entry{"peer": {URL: service.GetURL()}})
		calls := f.writeFile("calls.jsonl",
			strings.Repeat(`{"tool":"slow","arguments":{"steps":1,"ms":1000}}`+"\n", 2048))
		f.assertLimitEnforced(f.startLimited("batch", "peer", calls, "--out", "results.jsonl",
			"--parallel", fmt.Sprint(parallel)).Wait(), withinLimit, "1024")
	})
}
