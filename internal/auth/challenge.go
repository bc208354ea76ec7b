package auth

import (
	"slices"
	"strings"
)

// challengeSeparators may appear between the schemes and parameters of a WWW-Authenticate header.
const challengeSeparators = " \t,;"

// A schemeParams is one challenge of a WWW-Authenticate header. The scheme and the names are in lower case.
type schemeParams struct {
	scheme string
	params map[string]string
}

// parseBearerParams returns the parameters of the Bearer challenges in headers, supplemented by those of any
// other challenge that has resource_metadata. The first value of a name takes precedence.
func parseBearerParams(headers []string) map[string]string {
	var bearer, others []map[string]string
	for _, header := range headers {
		for _, challenge := range parseChallenges(header) {
			switch {
			case challenge.scheme == "bearer" || challenge.scheme == "":
				bearer = append(bearer, challenge.params)
			case challenge.params["resource_metadata"] != "":
				others = append(others, challenge.params)
			}
		}
	}
	merged := map[string]string{}
	for _, params := range slices.Concat(bearer, others) {
		for name, value := range params {
			if merged[name] == "" {
				merged[name] = value
			}
		}
	}
	return merged
}

// parseChallenges parses one WWW-Authenticate header. Unlike the SDK's parser it never fails, so that a
// syntax error in one parameter does not discard the others. The first result has no scheme.
func parseChallenges(header string) []schemeParams {
	challenges := []schemeParams{{params: map[string]string{}}}
	for rest := header; ; {
		rest = strings.TrimLeft(rest, challengeSeparators+"=")
		if rest == "" {
			return challenges
		}
		var name string
		name, rest = cutBeforeAny(rest, challengeSeparators+"=")
		name = strings.ToLower(name)
		afterEquals, isParam := strings.CutPrefix(strings.TrimLeft(rest, " \t"), "=")
		if !isParam {
			challenges = append(challenges, schemeParams{scheme: name, params: map[string]string{}})
			continue
		}
		var value string
		value, rest = cutParamValue(strings.TrimLeft(afterEquals, " \t"))
		if params := challenges[len(challenges)-1].params; params[name] == "" {
			params[name] = value
		}
	}
}

// cutParamValue returns the unquoted value at the start of text, and the text after it.
func cutParamValue(text string) (value, rest string) {
	if !strings.HasPrefix(text, `"`) && !strings.HasPrefix(text, "'") {
		value, rest = cutBeforeAny(text, " \t,")
		return strings.TrimSuffix(value, ";"), rest
	}
	var unquoted strings.Builder
	for index := 1; index < len(text); index++ {
		switch {
		case text[index] == '\\' && index+1 < len(text):
			index++
		case text[index] == text[0] && isValueEnd(text[index+1:]):
			return unquoted.String(), text[index+1:]
		}
		unquoted.WriteByte(text[index])
	}
	return unquoted.String(), ""
}

// isValueEnd reports whether a quote that precedes rest closes its value. Any other quote is an unescaped
// part of the value.
func isValueEnd(rest string) bool {
	rest = strings.TrimLeft(rest, " \t")
	if rest == "" || rest[0] == ',' || rest[0] == ';' {
		return true
	}
	name, afterName := cutBeforeAny(rest, challengeSeparators+`="'`)
	return strings.EqualFold(name, "bearer") || name != "" && strings.HasPrefix(afterName, "=")
}

// cutBeforeAny splits text before its first character that is in characters.
func cutBeforeAny(text, characters string) (before, rest string) {
	if index := strings.IndexAny(text, characters); index >= 0 {
		return text[:index], text[index:]
	}
	return text, ""
}
