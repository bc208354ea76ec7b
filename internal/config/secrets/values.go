package secrets

import (
	"slices"
	"strings"
	"unicode"
)

const (
	digits    = "0123456789"
	hexDigits = digits + "abcdefABCDEF"
	letters   = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var (
	// tokenPrefixes are those that issuers publish for secret scanners.
	tokenPrefixes = []string{
		"AIza", "AKIA", "ASIA", "ATATT", "SG.", "dop_v1_", "eyJ", "figd_", "gho_", "ghp_", "ghr_", "ghs_", "ghu_",
		"github_pat_", "glpat-", "gsk_", "hf_", "lin_api_", "ntn_", "pplx-", "pypi-Ag", "rk_live_", "rk_test_", "sbp_",
		"shpat_", "sk-", "sk_live_", "sk_test_", "sntrys_", "sntryu_", "tvly-", "whsec_", "xapp-", "xoxa-", "xoxb-",
		"xoxc-", "xoxd-", "xoxp-", "ya29.",
	}
	authSchemes = []string{"basic", "bearer", "token"}
	// keywords are values that select a behaviour, as in --auth oauth.
	keywords = []string{
		"", "0", "1", "api-key", "api_key", "apikey", "auto", "azcli", "default", "disabled", "enabled", "env", "false",
		"interactive", "jwt", "no", "none", "null", "oauth", "oauth2", "off", "oidc", "on", "optional", "required",
		"sso",
		"true", "yes",
	}
)

func isKeyword(value string) bool {
	return slices.Contains(keywords, strings.ToLower(value)) || isAuthScheme(value)
}

func isAuthScheme(word string) bool { return slices.Contains(authSchemes, strings.ToLower(word)) }

func isNumber(value string) bool { return consistsOf(value, digits+".") }

// isFilePath reports whether value is an absolute or explicitly relative path.
func isFilePath(value string) bool {
	if strings.HasPrefix(value, "/") {
		// Base64 can start with a slash, too.
		isBase64 := consistsOf(value, letters+digits+"+/=") && isRandom(strings.ReplaceAll(value, "/", ""), 20, 8)
		return !isBase64
	}
	value = strings.ReplaceAll(value, `\`, "/")
	root, _, found := strings.Cut(value, "/")
	isDrive := len(root) == 2 && root[1] == ':'
	return found && (isDrive || strings.Trim(root, ".~"+placeholderByte) == "")
}

// hasTokenPrefix reports whether a part of word starts as a known kind of token does.
func hasTokenPrefix(word string) bool {
	const minSuffixLength = 8
	return slices.ContainsFunc(splitRuns(word, "-_."), func(run string) bool {
		return slices.ContainsFunc(tokenPrefixes, func(prefix string) bool {
			return strings.HasPrefix(run, prefix) && len(run) >= len(prefix)+minSuffixLength
		})
	})
}

// isHighEntropy reports whether a part of word has the entropy of a key.
func isHighEntropy(word string) bool {
	isBase64 := consistsOf(word, letters+digits+"+/=") && isRandom(word, 24, 6)
	return isBase64 || slices.ContainsFunc(splitRuns(word, "-_+%"), func(run string) bool {
		isLongHex := len(run) >= 32 && consistsOf(run, hexDigits+"-")
		return isLongHex || isRandom(run, 16, 5) || isRandom(run, 24, 4) || len(run) >= 20 && isUnpronounceable(run)
	})
}

// isProbableURLKey is isHighEntropy for a path segment or a query value. Those are
// rarely long words or numbers, so its thresholds are lower.
func isProbableURLKey(text string) bool {
	if hasTokenPrefix(text) || isHighEntropy(text) {
		return true
	}
	return slices.ContainsFunc(splitRuns(text, ""), func(run string) bool {
		isLongNumber := len(run) >= 8 && isNumber(run) && !isDate(run)
		isLongText := len(run) >= 16 && !isEnglishText(run)
		return isLongNumber || isLongText || isRandom(run, 8, 3) || len(run) >= 10 && isUnpronounceable(run)
	})
}

// isRandom reports whether text has at least minLength bytes, and changes between
// lower case, upper case and digits at least minChanges times. An upper-case letter
// that starts a word is no change.
func isRandom(text string, minLength, minChanges int) bool {
	changeCount := 0
	for i := 1; i < len(text); i++ {
		before, after := classifyByte(text[i-1]), classifyByte(text[i])
		if before == after || before == otherClass || after == otherClass ||
			startsWord(text[i:]) && before == lowerClass {
			continue
		}
		if before != upperClass || after != lowerClass {
			changeCount++
		}
	}
	return len(text) >= minLength && changeCount >= minChanges
}

// startsWord reports whether text starts with a capitalized word of four letters or more.
func startsWord(text string) bool {
	return len(text) >= 4 && classifyByte(text[0]) == upperClass && consistsOf(text[1:4], letters[:26])
}

// isUnpronounceable reports whether text has more consecutive consonants than words do.
func isUnpronounceable(text string) bool {
	const maxConsonants = 6
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) || strings.ContainsRune("aeiouy", r) }
	clusters := strings.FieldsFunc(strings.ToLower(text), isSeparator)
	return slices.ContainsFunc(clusters, func(cluster string) bool { return len(cluster) > maxConsonants })
}

type byteClass int

const (
	otherClass byteClass = iota
	lowerClass
	upperClass
	digitClass
)

func classifyByte(b byte) byteClass {
	switch {
	case 'a' <= b && b <= 'z':
		return lowerClass
	case 'A' <= b && b <= 'Z':
		return upperClass
	case '0' <= b && b <= '9':
		return digitClass
	}
	return otherClass
}

// trimRevision removes a commit or an image digest from the end of a package reference.
func trimRevision(reference string) string {
	index := strings.LastIndexAny(reference, "@#")
	if index > 0 && consistsOf(strings.TrimPrefix(reference[index+1:], "sha256:"), hexDigits) {
		return reference[:index]
	}
	return reference
}

// splitRuns returns the runs of ASCII letters, digits and punctuation in text.
func splitRuns(text, punctuation string) []string {
	alphabet := letters + digits + punctuation
	return strings.FieldsFunc(text, func(r rune) bool { return !strings.ContainsRune(alphabet, r) })
}

func consistsOf(text, alphabet string) bool { return text != "" && strings.Trim(text, alphabet) == "" }
