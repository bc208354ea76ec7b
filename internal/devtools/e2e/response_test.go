package e2e

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"mcp-connect/internal/devtools/harness"
)

// invalidResponseMembers are the members after "id" of responses that are invalid
// for tools/call, resources/read and prompts/get alike.
var invalidResponseMembers = []string{
	``,
	`,"result":null`,
	`,"result":"done"`,
	`,"result":{}`,
	`,"error":"quota exceeded"`,
	`,"error":{"code":"busy"}`,
	`,"result":{"content":[],"contents":[],"messages":[]},"error":"failed"`,
	`,"result":{"content":"a","contents":{},"messages":["a"]}`,
	`,"result":{"content":[],"isError":"true"}`,
}

func formatResponse(request harness.JSON, members string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s%s}`, request.GetJSON("id"), members)
}

// listSaveTool lists the one tool "save".
func listSaveTool(w httpExchange) {
	w.sendResult(`{"tools":[{"name":"save","inputSchema":{"type":"object"}}]}`)
}

func TestBridgeReportsInvalidResponsesOnEveryTransport(t *testing.T) {
	t.Parallel()
	// The server appends the argument "members" to its response.
	buildResponse := func(request harness.JSON) string {
		return formatResponse(request, request.GetString("params.arguments.members"))
	}
	stdioAgent, stdioServer := startScriptedStdio(t)
	jsonAgent := startRelayAgent(t, startHTTPPeer(t, httpScript{"tools/call": func(w httpExchange) {
		_, _ = io.WriteString(w, buildResponse(w.message))
	}}))
	streamAgent := startRelayAgent(t, startHTTPPeer(t, httpScript{"tools/call": func(w httpExchange) {
		w.writeStream("data: %s\n\n", buildResponse(w.message))
	}}))
	for _, members := range invalidResponseMembers {
		arguments := fmt.Sprintf(`{"members":%q}`, members)
		id := stdioAgent.SendRequest("tools/call", `{"name":"save","arguments":`+arguments+`}`)
		stdioServer.sendLine(buildResponse(stdioServer.readNextAfterHandshake()))
		for _, response := range []harness.JSON{
			stdioAgent.WaitForResponse(id), jsonAgent.CallTool("save", arguments),
			streamAgent.CallTool("save", arguments),
		} {
			requireFields(t, response, "result.isError", "true", resultCodePath, "PROTOCOL_ERROR", resultOutcomePath,
				"unknown")
		}
	}
}

func TestCommandsReportInvalidResponses(t *testing.T) {
	t.Parallel()
	for _, members := range invalidResponseMembers {
		respond := func(w httpExchange) { _, _ = io.WriteString(w, formatResponse(w.message, members)) }
		home := newRelayHome(t, startHTTPPeer(t, httpScript{
			"tools/list":   listSaveTool,
			"prompts/list": func(w httpExchange) { w.sendResult(`{"prompts":[{"name":"greet"}]}`) },
			"tools/call":   respond, "resources/read": respond, "prompts/get": respond,
		}))
		for _, command := range [][2]string{{"call", "save"}, {"resources", "doc://a"}, {"prompts", "greet"}} {
			failure := home.RunCommand("mcp-connect", command[0], "peer", command[1], "--json").
				AssertExitCode(1).ParseStderr()
			assertFields(t, failure, "code=PROTOCOL_ERROR", "outcome=unknown")
		}
	}
}

func TestBatchAndAuditRecordAnInvalidResponseAsUnknown(t *testing.T) {
	t.Parallel()
	home := newRelayHome(t, startHTTPPeer(t, httpScript{"tools/list": listSaveTool, "tools/call": func(w httpExchange) {
		_, _ = io.WriteString(w, `{"error":"quota exceeded"}`)
	}}))
	writeFixture(t, filepath.Join(home.Dir, "in.jsonl"), `{"tool":"save"}`)
	summary := home.RunCommand("mcp-connect", "batch", "peer", "in.jsonl", "--out", "out.jsonl", "--json").
		AssertExitCode(1).ParseStdout()
	assertFields(t, summary, "ok=0", "unknown=1")
	assertContains(t, readFile(t, filepath.Join(home.Dir, "out.jsonl")), "quota exceeded")
	assertContains(t, home.RunCommand("mcp-connect", "audit", "--json").AssertSuccess().Stdout, `"outcome":"unknown"`)
}

func TestBatchClassifiesAnErrorResponseByItsHTTPStatus(t *testing.T) {
	t.Parallel()
	for status, expected := range map[int]struct {
		summaryField string
		requestCount int32
	}{
		http.StatusTooManyRequests:     {"ok=1", 2},
		http.StatusForbidden:           {"ok=1", 2},
		http.StatusUnprocessableEntity: {"failed=1", 1},
		http.StatusInternalServerError: {"failed=1", 1},
		http.StatusGatewayTimeout:      {"unknown=1", 1},
	} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			var requestCount atomic.Int32
			home := newRelayHome(t,
				startHTTPPeer(t, httpScript{"tools/list": listSaveTool, "tools/call": func(w httpExchange) {
					if requestCount.Add(1) > 1 {
						w.sendResult(`{"content":[]}`)
						return
					}
					w.WriteHeader(status)
					_, _ = io.WriteString(w, formatResponse(w.message, `,"error":{"code":-32000,"message":"not now"}`))
				}}))
			writeFixture(t, filepath.Join(home.Dir, "in.jsonl"), `{"tool":"save"}`)
			command := []string{"mcp-connect", "batch", "peer", "in.jsonl", "--out", "out.jsonl", "--json"}
			home.RunCommand(command...).AssertExitCode(1)
			assertFields(t, home.RunCommand(command...).ParseStdout(), expected.summaryField)
			if actual := requestCount.Load(); actual != expected.requestCount {
				t.Errorf("the server got %d calls, expected %d", actual, expected.requestCount)
			}
		})
	}
}

func TestListIsCompleteOrAnError(t *testing.T) {
	t.Parallel()
	// formatPage returns a page of one item. LIST stands for the list's member name.
	formatPage := func(name, nextCursor string) string {
		return fmt.Sprintf(`,"result":{"LIST":[{"name":%[1]q,"uri":%[1]q}],"nextCursor":%s}`, name, nextCursor)
	}
	formatError := func(code int) string { return fmt.Sprintf(`,"error":{"code":%d,"message":"no"}`, code) }
	type pages map[harness.JSON]string // by the JSON of the request's cursor
	for name, test := range map[string]struct {
		pages    pages
		expected []string // nil for an error
	}{
		"empty cursor": {pages{``: formatPage("a", `""`), `""`: formatPage("b", `null`)}, []string{"a", "b"}},
		"empty cursor restarts": {
			pages{``: formatPage("a", `"1"`), `"1"`: formatPage("b", `""`), `""`: formatPage("a", `"1"`)},
			[]string{"a", "b"},
		},
		"empty cursor is invalid": {pages{``: formatPage("a", `""`), `""`: formatError(-32602)}, []string{"a"}},
		"repeated cursor":         {pages{``: formatPage("a", `"8"`), `"8"`: formatPage("a", `"8"`)}, []string{"a"}},
		"cycle": {
			pages{``: formatPage("a", `"1"`), `"1"`: formatPage("b", `"2"`), `"2"`: formatPage("c", `"1"`)},
			[]string{"a", "b", "c"},
		},
		"numeric cursor":             {pages: pages{``: formatPage("a", `1`)}},
		"first page without array":   {pages: pages{``: `,"result":{}`}},
		"second page without array":  {pages: pages{``: formatPage("a", `"1"`), `"1"`: `,"result":{"LIST":{}}`}},
		"second page fails":          {pages: pages{``: formatPage("a", `"1"`), `"1"`: formatError(-32603)}},
		"second page unknown method": {pages: pages{``: formatPage("a", `"1"`), `"1"`: formatError(-32601)}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lists := []string{"tools", "prompts", "resources"}
			script := httpScript{
				"resources/templates/list": func(w httpExchange) { w.sendResult(`{"resourceTemplates":null}`) },
			}
			for _, list := range lists {
				script[list+"/list"] = func(w httpExchange) {
					members := strings.ReplaceAll(test.pages[w.message.GetJSON("params.cursor")], "LIST", list)
					_, _ = io.WriteString(w, formatResponse(w.message, members))
				}
			}
			home := newRelayHome(t, startHTTPPeer(t, script))
			agent := home.StartAgent(relayCommand...)
			agent.Initialize()
			for _, list := range lists {
				response := agent.CallMethod(list+"/list", `{}`)
				result := home.RunCommand("mcp-connect", list, "peer", "--json")
				if test.expected == nil {
					requireFields(t, response, "error.data.code", "PROTOCOL_ERROR")
					assertFields(t, result.AssertExitCode(1).ParseStderr(), "code=PROTOCOL_ERROR")
					continue
				}
				requireFields(t, response, "result.nextCursor", "")
				for _, names := range [][]string{
					response.GetStrings("result."+list, "name"),
					result.AssertSuccess().ParseStdout().GetStrings(list, "name"),
				} {
					if !slices.Equal(names, test.expected) {
						t.Errorf("%s are %q, expected %q", list, names, test.expected)
					}
				}
			}
		})
	}
}
