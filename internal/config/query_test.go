package config

import "testing"

func TestExtractedURLExpandsToOriginalText(t *testing.T) {
	t.Parallel()
	for query, expected := range map[string]string{
		"key=a+b":                "key=${secret:s-key:raw}",
		"key=100%":               "key=${secret:s-key:raw}",
		"key=é":                  "key=${secret:s-key:raw}",
		"key=a%2Bb+c":            "key=${secret:s-key}",
		"key=ab&q=c+d&token=e+f": "key=${secret:s-key}&q=c+d&token=${secret:s-token:raw}",
		"Zk9x2Lq7Pw4R+a":         "${secret:s-query:raw}",
	} {
		const base = "https://a.test/mcp?"
		extracted, values := Entry{URL: base + query}.ExtractSecrets("s", nil)
		if extracted.URL != base+expected {
			t.Errorf("%s: extracted URL is %s, expected the query %s", query, extracted.URL, expected)
		}
		if actual := expandWithSecrets(t, extracted, values).URL; actual != base+query {
			t.Errorf("%s: expanded URL is %s", query, actual)
		}
		if again, more := extracted.ExtractSecrets("s", nil); again.URL != extracted.URL || len(more) > 0 {
			t.Errorf("%s: a second extraction returns %s and %v", query, again.URL, more)
		}
	}
}

func TestRawSecretRemainsOneQueryParameter(t *testing.T) {
	t.Parallel()
	entry := Entry{URL: "https://a.test/?key=${secret:K:raw}"}
	const expected = "https://a.test/?key=a+b%26c%23d%20e"
	if actual := expandWithSecrets(t, entry, map[string]string{"K": "a+b&c#d e"}).URL; actual != expected {
		t.Errorf("expanded URL is %s, expected %s", actual, expected)
	}
}
