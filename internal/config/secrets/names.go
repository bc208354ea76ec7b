package secrets

import (
	"slices"
	"strings"
	"unicode"
)

// Word lists for names, in lower case.
var (
	// credentialSuffixes also match within a word, as in PGPASSWORD and apikey.
	credentialSuffixes = []string{"token", "secret", "password", "passwd", "passphrase", "passcode", "key"}
	credentialWords    = []string{
		"auth", "authentication", "authorization", "bearer", "cookie", "cookies", "credential", "credentials", "creds",
		"jwt", "mnemonic", "pass", "pat", "pin", "pw", "pwd", "sessionid", "sig", "signature",
	}
	// nonSecretKeyKinds precede "key" where it is a lookup key or a public one.
	nonSecretKeyKinds = []string{
		"cache", "foreign", "group", "hot", "index", "issue", "mon", "object", "order", "partition", "primary",
		"project", "public", "row", "sort", "space",
	}
	// settingWords end a name that describes a credential, as TOKEN_FILE does.
	settingWords = []string{
		"algorithm", "audience", "backend", "command", "dir", "directory", "domain", "email", "enabled", "endpoint",
		"env", "expiry", "field", "file", "format", "host", "issuer", "location", "method", "mode", "name", "path",
		"port", "prefix", "provider", "region", "scheme", "scope", "scopes", "server", "sock", "source", "stdin",
		"store", "timeout", "ttl", "type", "uri", "url", "user", "username", "var",
	}
	// identifierWords end a name whose value is generated but public.
	identifierWords = []string{
		"branch", "bucket", "checksum", "commit", "digest", "fingerprint", "guid", "id", "ids", "image", "model",
		"project", "ref", "rev", "revision", "sha", "subscription", "tag", "tenant", "uuid", "version",
	}
	quantityWords = []string{
		"budget", "count", "interval", "length", "limit", "max", "min", "ms", "num", "seconds", "size", "tokens",
	}
	// switchWords start the name of an option that takes no value.
	switchWords = []string{"allow", "disable", "enable", "no", "require", "skip", "use"}
)

// isCredentialName reports whether name marks value as a credential, whatever the
// value looks like.
func isCredentialName(name, value string) bool {
	words := splitName(name)
	if len(words) == 0 || isKeyword(value) {
		return false
	}
	lastWord := words[len(words)-1]
	switch {
	case lastWord == "id" && slices.Contains(words, "session"):
		return true
	case slices.Contains(settingWords, lastWord), slices.Contains(identifierWords, lastWord):
		return false
	case isNumber(value) && containsAny(words, quantityWords):
		return false
	case isFilePath(value) && !strings.Contains(lastWord, "passw"):
		return false
	}
	return hasCredentialWord(words)
}

func hasCredentialWord(words []string) bool {
	for i, word := range words {
		if slices.Contains(credentialWords, word) {
			return true
		}
		word = strings.TrimSuffix(word, "s")
		kind, isKey := strings.CutSuffix(word, "key")
		if kind == "" && i > 0 {
			kind = words[i-1]
		}
		if isKey && slices.Contains(nonSecretKeyKinds, kind) {
			continue
		}
		endsWord := func(suffix string) bool { return strings.HasSuffix(word, suffix) }
		if slices.ContainsFunc(credentialSuffixes, endsWord) {
			return true
		}
	}
	return false
}

func isIdentifierName(name string) bool {
	words := splitName(name)
	return len(words) > 0 && slices.Contains(identifierWords, words[len(words)-1])
}

// isOption reports whether arg is an option whose value may be the next argument.
func isOption(arg string) bool {
	if !strings.HasPrefix(arg, "-") || !isName(arg) || isHighEntropy(arg) {
		return false
	}
	words := splitName(arg)
	return len(words) > 0 && !slices.Contains(switchWords, words[0])
}

// isName reports whether text can name a variable, a header or an option.
func isName(text string) bool { return consistsOf(text, letters+digits+"-_.") }

// splitName returns the lower-case words of a snake_case, kebab-case or camelCase name.
func splitName(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

func containsAny(words, list []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, word) })
}
