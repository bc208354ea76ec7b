package e2e

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// newMirrorHome returns a home whose server has the tool mirror, which returns its arguments.
func newMirrorHome(t *testing.T) (*harness.Home, *mockserver.Service) {
	t.Helper()
	const schema = `{"type":"object","properties":{
		"text":{"type":"string"},"count":{"type":"integer"},"tags":{"type":"array","items":{"type":"string"}},
		"filter":{"type":"object","properties":{"status":{"enum":["open","closed"]},"size":{"type":"integer"}}}}}`
	home, service := newCallHome(t, mockserver.Options{})
	addTextTool(service, "mirror", schema, func(_ context.Context, request *mcp.CallToolRequest) string {
		return string(request.Params.Arguments)
	})
	return home, service
}

func TestCallSendsLiteralAndNestedArguments(t *testing.T) {
	home, _ := newMirrorHome(t)
	for flags, expected := range map[string]string{
		`--arg text @file`:                       `{"text":"@file"}`,
		`--arg text --json count=1`:              `{"count":1,"text":"--json"}`,
		`--arg=text ''`:                          `{"text":""}`,
		`--arg tags '["a"]' --arg tags -1`:       `{"tags":["[\"a\"]","-1"]}`,
		`filter.size=3 --arg filter.status open`: `{"filter":{"size":3,"status":"open"}}`,
		`preview=true --no-validate count=many`:  `{"preview":true,"count":"many"}`,
	} {
		assertContains(t, home.RunCommand(home.SplitCommandLine("mcp-connect call mirror "+flags)...).
			AssertSuccess().Stdout, expected)
	}
	report := home.RunCommand("mcp-connect", "call", "mirror", "--no-validate", "--dry-run", "--json").
		AssertSuccess().ParseStdout()
	assertFields(t, report, "status=arguments_unchecked")
}

func TestCallRefusesInvalidArgumentsBeforeSending(t *testing.T) {
	home, service := newMirrorHome(t)
	for flags, expected := range map[string]string{
		`preview=true`:        "no field named preview",
		`--arg preview true`:  "no field named preview",
		`filter.stauts=open`:  "did you mean filter.status?",
		`'{"tags":["a",1]}'`:  "the field tags[1] must be string",
		`--arg text`:          "expected KEY and VALUE",
		`'{}' --arg text one`: "cannot be combined",
	} {
		assertContains(t, home.RunCommand(home.SplitCommandLine("mcp-connect call mirror "+flags)...).
			AssertExitCode(2).Stderr, expected)
	}
	assertRunCount(t, service, "mirror", 0)
}

func TestBatchSkipsValidationOnRequest(t *testing.T) {
	home, service := newMirrorHome(t)
	writeFixture(t, filepath.Join(home.Dir, "calls.jsonl"), `{"tool":"mirror","arguments":{"count":"5"}}`)
	home.RunCommand("mcp-connect", "batch", "calls.jsonl", "--out", "results.jsonl").AssertExitCode(2)
	home.RunCommand("mcp-connect", "batch", "calls.jsonl", "--out", "results.jsonl", "--no-validate").AssertSuccess()
	assertRunCount(t, service, "mirror", 1)
}

func TestCompletionOffersLiteralAndNestedKeys(t *testing.T) {
	home, _ := newMirrorHome(t)
	home.RunCommand("mcp-connect", "tools").AssertSuccess()
	for line, expected := range map[string]string{
		"call mirror --no-v":           "--no-validate",
		"call mirror --arg t":          "text tags",
		"call mirror --arg text ":      "",
		"call --arg text one mirror c": "count=",
		"call mirror filter.s":         "filter.status= filter.size=",
		"call mirror filter.status=":   "filter.status=open filter.status=closed",
	} {
		if actual := getCompletions(home, "mcp-connect "+line); actual != expected {
			t.Errorf("%q: got %q, expected %q", line, actual, expected)
		}
	}
}
