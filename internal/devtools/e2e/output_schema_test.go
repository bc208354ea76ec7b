package e2e

import "testing"

func TestCallReportsAResultThatViolatesTheOutputSchema(t *testing.T) {
	t.Parallel()
	const content = `"content":[{"type":"text","text":"done"}]`
	for name, test := range map[string]struct{ members, expectedNotice string }{
		"valid":         {`,"structuredContent":{"count":1}`, ""},
		"wrong type":    {`,"structuredContent":{"count":"1"}`, "the field count must be integer"},
		"missing field": {`,"structuredContent":{}`, `structuredContent must have "count"`},
		"only text":     {``, "structuredContent is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := newRelayHome(t, startHTTPPeer(t, httpScript{
				"tools/list": func(w httpExchange) {
					w.sendResult(`{"tools":[{"name":"count","inputSchema":{"type":"object"},"outputSchema":` +
						`{"type":"object","required":["count"],"properties":{"count":{"type":"integer"}}}}]}`)
				},
				"tools/call": func(w httpExchange) { w.sendResult("{" + content + test.members + "}") },
			}))
			result := home.RunCommand("mcp-connect", "call", "peer", "count").AssertSuccess()
			assertContains(t, result.Stdout, "done")
			assertContains(t, result.Stderr, test.expectedNotice)
			if test.expectedNotice == "" && result.Stderr != "" {
				t.Errorf("stderr is %q, expected no notice", result.Stderr)
			}
		})
	}
}
