package config

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestHeadersCommandIsDecodedAndValidated(t *testing.T) {
	t.Parallel()
	for entry, expected := range map[string]string{ // a substring of the error, or "" if the entry is valid
		`{"url":"https://a.example","headersCommand":"print-headers ${HOME#/}"}`:     "",
		`{"url":"https://a.example","headersCommand":["print-headers","--json"]}`:    "",
		`{"url":"https://a.example","headersCommand":7}`:                             "a string or a list of strings",
		`{"url":"https://a.example","headersCommand":"print-headers ${secret:KEY}"}`: "cannot contain a secret",
		`{"url":"https://a.example","headerCommand":"print-headers"}`:                "misspelling",
		`{"command":"server","headersCommand":"print-headers"}`:                      `needs a "url"`,
	} {
		file, err := decodeFile([]byte(`{"mcpServers":{"s":` + entry + `}}`))
		if err == nil {
			err = file.Servers["s"].validateStructure()
		}
		if (err == nil) != (expected == "") || err != nil && !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: actual %v, expected %q", entry, err, expected)
		} else if err == nil {
			if encoded, _ := json.Marshal(file.Servers["s"]); string(encoded) != entry {
				t.Errorf("actual encoding %s, expected %s", encoded, entry)
			}
		}
	}
}
