package config

import (
	"encoding/json"
	"net/url"
	"testing"
)

func expandWithSecrets(t *testing.T, entry Entry, values map[string]string) Entry {
	t.Helper()
	getSecret := func(name string) (string, error) { return values[name], nil }
	expanded, err := Server{Name: "s", Entry: entry}.ExpandEntry(getSecret)
	if err != nil {
		t.Fatal(err)
	}
	return expanded
}

func TestExtractSecretsKeepsEachValueInItsKey(t *testing.T) {
	t.Parallel()
	entry := Entry{
		Command: "srv", Args: []string{"--api-key", "one", "postgres://me:two@db/x", "--sort-key", "name"},
		Env: map[string]string{"GITHUB_PAT": "three", "MAX_TOKENS": "4096", "TOKEN": "${MCP_UNSET:-four}"},
	}
	isTaken := func(name, _ string) bool { return name == "s-GITHUB_PAT" }
	extracted, values := entry.ExtractSecrets("s", isTaken)
	const expected = `{"command":"srv","args":["--api-key","${secret:s-api-key}",` +
		`"postgres://me:${secret:s-password}@db/x",` +
		`"--sort-key","name"],"env":{"GITHUB_PAT":"${secret:s-GITHUB_PAT-2}","MAX_TOKENS":"4096",` +
		`"TOKEN":"${MCP_UNSET:-${secret:s-TOKEN}}"}}`
	if actual, _ := json.Marshal(extracted); string(actual) != expected {
		t.Errorf("ExtractSecrets returns %s", actual)
	}
	if expanded := expandWithSecrets(t, extracted, values); !expanded.IsEquivalent(expandWithSecrets(t, entry, nil)) {
		t.Errorf("the extracted entry expands to %+v", expanded)
	}
	if again, more := extracted.ExtractSecrets("s", nil); !again.IsEquivalent(extracted) || len(more) > 0 {
		t.Errorf("a second extraction returns %+v and %v", again, more)
	}
}

func TestSecretInQueryIsEncodedOnce(t *testing.T) {
	t.Parallel()
	for _, row := range []struct{ parameter, secretName, stored, expected string }{
		{"key", "K", "a+b", "a+b"},
		{"q", "K", "a+b", "a+b"},
		{"key", "K", "a&b#c d=e", "a&b#c d=e"},
		{"key", "K", "a;é", "a;é"},
		{"key", "K", "100%", "100%"},
		{"key", "K", "a%41 b", "a%41 b"},
		{"key", "s-key", "a+b", "a+b"},
		// As 1.5.0 imported them.
		{"key", "s-key", "a%2Bb%3D", "a+b="},
		{"project", "s-project", "My+Project", "My Project"},
	} {
		parameter := row.parameter + "=${secret:" + row.secretName + "}"
		entry := Entry{URL: "https://a.test/?a=${MCP_UNSET:-1&b=2}&" + parameter + "&z=3"}
		expanded := expandWithSecrets(t, entry, map[string]string{row.secretName: row.stored})
		parsed, err := url.Parse(expanded.URL)
		if err != nil {
			t.Fatal(err)
		}
		if query := parsed.Query(); query.Get(row.parameter) != row.expected || len(query) != 4 {
			t.Errorf("the stored value %q gives %s", row.stored, expanded.URL)
		}
	}
}

func TestPublicURLExcludesPathKeys(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"abcdefghijklmnopqrst", "83749201837465", "Zk9x2Lq7Pw4R"} {
		entry := Entry{URL: "https://a.test/" + key + "/mcp"}
		if _, isPublic := entry.GetPublicURL(); isPublic {
			t.Errorf("%s is public", entry.URL)
		}
		if address := (Server{Entry: entry}).GetDisplayAddress(); address != "https://a.test/.../mcp" {
			t.Errorf("Address returns %s", address)
		}
	}
}
