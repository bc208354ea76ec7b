package config

import (
	"strings"
	"testing"
)

func TestAuthValidationNamesInvalidKey(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct {
		auth     Auth
		expected string // a substring of the error, or "" if auth is valid
	}{
		{Auth{AuthorizeParams: map[string]string{"access_type": "offline", "prompt": ""}}, ""},
		{Auth{AuthorizeParams: map[string]string{"State": "x"}}, `"State"`},
		{Auth{AuthorizeParams: map[string]string{"code_challenge_method": "plain"}}, `"code_challenge_method"`},
		{Auth{TokenAuthMethod: AuthMethodSecretPost}, ""},
		{Auth{TokenAuthMethod: "post"}, "auth.token_auth_method"},
		{Auth{TokenAuthMethod: AuthMethodSecretBasic, ClientID: "c"}, "auth.client_secret"},
		{Auth{TokenAuthMethod: AuthMethodPrivateKeyJWT}, "auth.private_key_file"},
		{Auth{KeyID: "k1"}, "auth.private_key_file"},
		{Auth{KeyID: "k1", PrivateKeyFile: "key.pem"}, ""},
	} {
		err := Entry{URL: "https://example.com", Auth: &testCase.auth}.validateStructure()
		if (err == nil) != (testCase.expected == "") ||
			err != nil && !strings.Contains(err.Error(), testCase.expected) {
			t.Errorf("%+v: actual %v, expected %q", testCase.auth, err, testCase.expected)
		}
	}
}
