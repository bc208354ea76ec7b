package config

import (
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/platform/environ"
)

func selectTestServer(t *testing.T, name, entry string) Server {
	t.Helper()
	f := loadConfig(t, `{"`+name+`": {`+entry+`}}`)
	s, err := f.SelectServer(environ.ReadProcess(), Selector{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestExpandEntryReplacesPlaceholdersOnce(t *testing.T) {
	t.Setenv("TRICK", "${secret:K}")
	t.Setenv("EMPTY", "")
	const entry = `"url": "https://a.test/?k=${secret:K}", "caFile": "ca.pem",
		"headers": {"A": "${TRICK}", "B": "$ $$ $X ${EMPTY}${EMPTY:-x}${MCP_UNSET:-y:-z}$${EMPTY}"},
		"auth": {"client_secret": "${secret:K}", "private_key_file": "keys/k.pem"}`
	s := selectTestServer(t, "a", entry)
	actual, err := s.ExpandEntry(func(name string) (string, error) { return name + "${EMPTY}", nil })
	expected := Entry{
		URL: "https://a.test/?k=K${EMPTY}", CAFile: filepath.Join(s.configDir, "ca.pem"),
		Headers: map[string]string{"A": "${secret:K}", "B": "$ $$ $X xy:-z$"},
		Auth:    &Auth{ClientSecret: "K${EMPTY}", PrivateKeyFile: filepath.Join(s.configDir, "keys", "k.pem")},

		secretValues: []string{"K${EMPTY}", "K${EMPTY}"},
	}
	if err != nil || !reflect.DeepEqual(actual, expected) || !filepath.IsAbs(actual.CAFile) {
		t.Errorf("actual %+v, %v", actual, err)
	}
	if !reflect.DeepEqual(s.Entry, selectTestServer(t, "a", entry).Entry) {
		t.Errorf("Expand changed the server: %+v", s.Entry)
	}
}

func TestExpandEntryValidatesSecretValues(t *testing.T) {
	s := selectTestServer(t, "a", `"url": "https://a.test", "headers": {"A": "${secret:K}"}`)
	_, err := s.ExpandEntry(func(string) (string, error) { return secretValue + "\n", nil })
	assertError(t, err, apperror.ConfigInvalid, "line break")

	locked := errors.New("locked")
	if _, err := s.ExpandEntry(func(string) (string, error) { return "", locked }); !errors.Is(err, locked) {
		t.Errorf("actual %v", err)
	}
}

func TestAccountAndFingerprint(t *testing.T) {
	t.Setenv("HOST", "a.test")
	base := selectTestServer(t, "a", `"url": "https://a.test/mcp"`)
	otherLogin := base
	otherLogin.AuthURL = loopbackURL
	for _, testCase := range []struct {
		other                Server
		sameLogin, sameCache bool
	}{
		{selectTestServer(t, "a", `"url": "https://${HOST}/mcp/", "timeout": 5, "description": "d"`), true, true},
		{selectTestServer(t, "a", `"url": "https://a.test/mcp", "headers": {"Team": "x"}`), true, false},
		{selectTestServer(t, "b", `"url": "https://a.test/mcp"`), false, false},
		{selectTestServer(t, "a", `"url": "https://a.test/mcp?team=x"`), false, false},
		{otherLogin, false, false},
	} {
		login := testCase.other.GetAccountKey() == base.GetAccountKey()
		cache := testCase.other.GetFingerprint() == base.GetFingerprint()
		if login != testCase.sameLogin || cache != testCase.sameCache {
			t.Errorf("%+v: same login %t, same cache %t", testCase.other, login, cache)
		}
	}

	command := selectTestServer(t, "a", `"command": "c", "args": ["."]`)
	here := command.GetFingerprint()
	command.Environment.Directory = t.TempDir()
	if command.GetFingerprint() == here {
		t.Error("a command shares its cache between working directories")
	}
}

func TestDisplayAddressOmitsCredentials(t *testing.T) {
	for url, expected := range map[string]string{
		"https://u:hunter2@a.test/@x?k=hunter2": "https://a.test/@x",
		"https://${HOST}/${secret:K}#hunter2":   "https://${HOST}/${secret:K}",
	} {
		if actual := (Server{Entry: Entry{URL: url}}).GetDisplayAddress(); actual != expected {
			t.Errorf("actual %s, expected %s", actual, expected)
		}
	}
}

func TestParseHeaderAndParseEnv(t *testing.T) {
	for _, testCase := range []struct {
		parse             func(string) (string, string, error)
		flag, name, value string
	}{
		{ParseHeader, "X-Team:  a:b ", "X-Team", "a:b"},
		{ParseHeader, "Authorization: Bearer ${secret:T}", "Authorization", "Bearer ${secret:T}"},
		{ParseEnv, "MODE=a=b", "MODE", "a=b"},
		{ParseEnv, "API_KEY=${MCP_UNSET}", "API_KEY", "${MCP_UNSET}"},
	} {
		name, value, err := testCase.parse(testCase.flag)
		if err != nil || name != testCase.name || value != testCase.value {
			t.Errorf("%s: actual %q, %q, %v", testCase.flag, name, value, err)
		}
	}
	for flag, expected := range map[string]string{
		"hunter2": "no colon", "Bearer hunter2: x": "not valid", "A: ${hunter2": "malformed",
	} {
		_, _, err := ParseHeader(flag)
		assertError(t, err, apperror.ConfigInvalid, expected)
	}
	for flag, expected := range map[string]string{"hunter2": "no =", "=hunter2": "not valid"} {
		_, _, err := ParseEnv(flag)
		assertError(t, err, apperror.ConfigInvalid, expected)
	}
}

// FuzzExpand resolves each placeholder to its source text, so the output must equal the input, and a
// second expansion pass would increase the call count.
func FuzzExpand(f *testing.F) {
	for _, text := range []string{"", "$", "$${A}}", "a${B:-c}d${secret:E}", "${", "${A:-${B}}", "${A:-${secret:B}}"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		callCount := 0
		actual, err := resolver(func(p placeholder) (string, error) {
			callCount++
			switch {
			case p.isRaw:
				return "${secret:" + p.name + rawSuffix + "}", nil
			case p.isSecret:
				return "${secret:" + p.name + "}", nil
			case p.hasFallback:
				callCount += strings.Count(p.fallback, "${")
				return "${" + p.name + ":-" + p.fallback + "}", nil
			}
			return "${" + p.name + "}", nil
		}).expandText("key", text)
		switch opened := strings.Count(text, "${"); {
		case err != nil && (callCount >= opened || !errors.Is(err, apperror.ConfigInvalid)):
			t.Fatalf("rejected with %v", err)
		case err == nil && (callCount != opened || actual != text):
			t.Fatalf("actual %q after %d calls", actual, callCount)
		}
	})
}
