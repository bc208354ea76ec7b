package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	mcpConnect   = "mcp-connect"
	floor        = "floor"
	mcpRemote    = "mcp-remote"
	supergateway = "supergateway"
	mcporter     = "mcporter"

	defaultToolCount = 100
	largeResultSize  = 5_000_000
)

// comparePeers interleaves the measurements of the bridges, so that changes in system load affect all of
// them equally.
func (b *bench) comparePeers() {
	for _, format := range []string{"json", "sse"} {
		url := b.buildURL(format, defaultToolCount)
		b.runCommand(mcpConnect, "add", format, url)
		b.runCommand(mcpConnect, "tools", format) // populates the cache, as login and install do
		bridges := map[string][]string{
			mcpConnect:   {"mcp", format},
			floor:        {url},
			mcpRemote:    {url, "--allow-http", "--transport", "http-only", "--silent"},
			supergateway: {"--streamableHttp", url, "--logLevel", "none"},
		}
		t := newTable(fmt.Sprintf("Bridges, %s responses", strings.ToUpper(format)),
			"ours", mcpConnect, floor, mcpRemote, supergateway)
		for range *roundCount {
			for _, name := range b.filterPrograms(t.columns) {
				b.measureBridge(t, name, bridges[name])
			}
		}
		t.printMarkdown()
	}

	config := filepath.Join(b.home, "mcporter.json")
	content := fmt.Appendf(nil, `{"imports":[],"mcpServers":{"json":{"baseUrl":%q}}}`,
		b.buildURL("json", defaultToolCount))
	panicOnError(os.WriteFile(config, content, 0o600))
	calls := map[string][]string{
		mcpConnect: {"call", "json", "tool_1", `{"query":"state of the art"}`},
		mcporter:   {"call", "json.tool_1", "query=state of the art", "--config", config},
	}
	t := newTable("One-shot call", "ours", mcpConnect, mcporter)
	for range *roundCount {
		for _, name := range b.filterPrograms(t.columns) {
			t.addDuration("call", name, measureMedian(5, func() { b.runCommand(name, calls[name]...) }))
		}
	}
	t.printMarkdown()
}

func (b *bench) measureBridge(t *table, name string, args []string) {
	var a *agent
	for range 5 {
		if a != nil {
			a.killBridge()
		}
		a = startAgent(b.newCommand(name, args...))
		initialized, listed := a.initializeAndListTools(defaultToolCount)
		t.addDuration("spawn to `initialize` response", name, initialized)
		t.addDuration("spawn to first tool list", name, listed)
	}
	defer a.killBridge()
	time.Sleep(300 * time.Millisecond) // memory is sampled after a fixed idle period
	t.addSample("idle memory, MB", name, a.readMemoryMB("VmRSS"))
	a.measureLatency(500, 0) // warms up the JIT compiler of Node.js
	t.addDuration("small call", name, a.measureLatency(1000, 0))
	t.addSample("calls a second, 32 in flight", name, a.measureThroughput(32, time.Second))
	t.addDuration("5 MB result", name, a.measureLatency(10, largeResultSize))
	t.addSample("peak memory after 5 MB results, MB", name, a.readMemoryMB("VmHWM"))
}
