package secrets

import (
	"cmp"
	"slices"
	"strings"
)

// credentialParameters name a credential in a query, though not in a variable or an option.
var credentialParameters = []string{"code", "k", "session", "sid"}

// routeWords name a credential in a header, but a group of endpoints in a path, as in /auth/device.
var routeWords = []string{"auth", "authentication", "authorization"}

// FindInURL is FindCredentials for a value that is known to be a URL, even if it does not
// parse or a placeholder supplies its scheme.
func FindInURL(rawURL string) []Span {
	literal, spans := blankPlaceholders("", rawURL)
	s := scanner{text: literal}
	s.scanURL("", 0, len(literal))
	return sortSpans(append(spans, s.spans...))
}

// RedactURL returns rawURL for output or the journal, with "..." in place of each
// credential and of the whole query.
func RedactURL(rawURL string) string {
	redacted := ReplaceSpans(rawURL, FindInURL(rawURL), redactSpan)
	if base, _, hasQuery := strings.Cut(redacted, "?"); hasQuery {
		return base + "?..."
	}
	return redacted
}

// scanURL scans the userinfo, the path and the parameters of a URL.
func (s *scanner) scanURL(name string, start, end int) {
	scheme, _, hasScheme := strings.Cut(s.text[start:end], "://")
	if hasScheme && !strings.ContainsAny(scheme, "/?") {
		start = s.scanUserinfo(cmp.Or(name, "password"), start+len(scheme)+len("://"), end)
	}
	pathEnd := end
	if index := strings.IndexAny(s.text[start:end], "?;#"); index >= 0 {
		pathEnd = start + index
	}
	// In these, the path names a repository, a file or a database.
	isRepository := strings.HasPrefix(scheme, "git") || strings.Contains(s.text[start:pathEnd], ".git@")
	isWebURL := !hasScheme || strings.Contains(strings.ToLower(scheme), "http") || strings.HasPrefix(scheme, "ws")
	if isWebURL && !isRepository {
		s.scanPath(cmp.Or(name, "url-key"), start, pathEnd)
	}
	if pathEnd < end && (!isRepository || s.text[pathEnd] != '#') {
		s.scanParameters(pathEnd+1, end)
	}
}

// scanUserinfo scans the user and the password, if any, and returns the host's offset.
func (s *scanner) scanUserinfo(name string, start, end int) int {
	rest := s.text[start:end]
	authority := rest
	if index := strings.IndexAny(rest, "/?;#"); index >= 0 {
		authority = rest[:index]
	}
	length := strings.LastIndexByte(authority, '@')
	// An unescaped delimiter in a password ends the authority early, and leaves an invalid port.
	_, port, hasPort := strings.Cut(authority, ":")
	if length < 0 && hasPort && !strings.HasPrefix(authority, "[") && !consistsOf(port, digits+placeholderByte) {
		length = strings.LastIndexByte(rest, '@')
	}
	if length < 0 {
		return start
	}
	user, _, hasPassword := strings.Cut(rest[:length], ":")
	if hasTokenPrefix(user) || isHighEntropy(user) {
		s.addSpan(name, start, start+len(user))
	}
	if hasPassword {
		s.addSpan(name, start+len(user)+len(":"), start+length)
	}
	return start + length + len("@")
}

// scanPath scans the segments that follow the host at start.
func (s *scanner) scanPath(name string, start, end int) {
	const minNamedKeyLength = 6 // longer than the mcp of /token/mcp
	segments := strings.Split(s.text[start:end], "/")
	for i := 1; i < len(segments); i++ {
		start += len(segments[i-1]) + len("/")
		segment := segments[i]
		isNamed := i > 1 && len(segment) >= minNamedKeyLength && isCredentialSegmentName(segments[i-1], segment)
		innerName, innerValue, isPair := cutPair(segment)
		if isNamed || isPair && isCredentialName(innerName, innerValue) || isProbableURLKey(trimRevision(segment)) {
			s.addSpan(name, start, start+len(segment))
		}
	}
}

// isCredentialSegmentName reports whether the path segment name marks the next segment, value, as a credential.
func isCredentialSegmentName(name, value string) bool {
	return isCredentialName(name, value) && !slices.Contains(routeWords, strings.ToLower(name))
}

// scanParameters scans a query, a fragment or the properties of a JDBC URL.
func (s *scanner) scanParameters(start, end int) {
	for parameter := range strings.SplitSeq(strings.ReplaceAll(s.text[start:end], ";", "&"), "&") {
		parameterEnd := start + len(parameter)
		name, value, _ := strings.Cut(parameter, "=")
		switch {
		case strings.Trim(value, "=") == "" || hasTokenPrefix(name) || isHighEntropy(name):
			if isProbableURLKey(parameter) {
				s.addSpan("query", start, parameterEnd)
			}
		case isCredentialParameter(name, value):
			s.addSpan(name, parameterEnd-len(value), parameterEnd)
		}
		start = parameterEnd + len("&")
	}
}

func isCredentialParameter(name, value string) bool {
	return isCredentialName(name, value) || slices.Contains(credentialParameters, strings.ToLower(name)) ||
		hasTokenPrefix(value) || isProbableURLKey(value) && !isIdentifierName(name)
}
