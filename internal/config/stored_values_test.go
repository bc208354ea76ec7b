package config

import (
	"runtime"
	"testing"
)

// An account names a stored login, and a fingerprint is stored with each batch. The
// expected values were computed by 1.5.0, built with Go 1.26.
func TestAccountAndFingerprintMatchRelease150(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the entries hold Unix paths")
	}
	for _, testCase := range []struct {
		server               Server
		account, fingerprint string
	}{
		{
			Server{Name: "plain", Entry: Entry{URL: "https://Example.com:443/mcp/"}},
			"plain-81fcb3c3aa8c5ceba8f10f22", "a6775c1bbdad10e2b7cd336a",
		},
		{
			Server{Name: "escapes", AuthURL: "https://example.com/auth", Entry: Entry{
				URL: "https://example.com/a b/榴?x=<1>&y=\u2028\U0001FAE9", Type: "http", Proxy: "http://127.0.0.1:1",
				Headers: map[string]string{"b": "\"\\\b\f\x7f", "A": "1"}, CAFile: "/ca", ClientCert: "/c",
				ClientKey: "/k",
				Auth:      &Auth{Grant: GrantDeviceCode, ClientID: "id", Scopes: []string{"read"}},
			}},
			"escapes-4d3801edfd324b84b5602129", "b8e801009baa0d4a7be00cce",
		},
		{
			Server{Name: "local", Entry: Entry{
				Command: "npx", Args: []string{"-y", "a&b"}, Env: map[string]string{"B": "", "A": "1"}, Cwd: "/work",
			}},
			"local-185144c96e24f601ccc98db0", "b390a9a35e428f7aff023654",
		},
		{
			Server{Name: "latin1", Entry: Entry{URL: "https://example.com/?q=\xe9\ufffd"}},
			"latin1-67093eb65fe63c0dd1ada970", "342d505d7cecfc50e851fd6e",
		},
	} {
		if account := testCase.server.GetAccountKey(); account != testCase.account {
			t.Errorf("%s: account = %s, expected %s", testCase.server.Name, account, testCase.account)
		}
		if fingerprint := testCase.server.GetFingerprint(); fingerprint != testCase.fingerprint {
			t.Errorf("%s: fingerprint = %s, expected %s", testCase.server.Name, fingerprint, testCase.fingerprint)
		}
	}
}
