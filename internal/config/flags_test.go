package config

import "testing"

func TestCredentialWithPlaceholderSyntaxIsAccepted(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{
		"PASSWORD=a${b", "PASSWORD=${", "PASSWORD=a${}b", "PASSWORD=a${b c}", "PASSWORD=a${b-c}",
		"PASSWORD=a${secret:(}", "CS=Server=x;Password=a${b;", "DATABASE_URL=postgres://me:a${b@db/x",
	} {
		name, value, err := ParseEnv(flag)
		if err != nil {
			t.Errorf("ParseEnv(%q): %v", flag, err)
			continue
		}
		extracted, values := Entry{Command: "srv", Env: map[string]string{name: value}}.ExtractSecrets("s", nil)
		if actual := expandWithSecrets(t, extracted, values).Env[name]; actual != value {
			t.Errorf("%s: the server receives %q", flag, actual)
		}
	}
	if _, _, err := ParseHeader("Authorization: Bearer a${b"); err != nil {
		t.Errorf("ParseHeader: %v", err)
	}
	if _, _, err := ParseEnv("MODE=a${b"); err == nil {
		t.Error("ParseEnv accepts a malformed placeholder outside a credential")
	}
}
