package secrets

import "strings"

const (
	quotes         = `"'`
	wordDelimiters = " \t\r\n" + quotes
	listDelimiters = ",;{}[]"
)

// A scanner collects the credentials in text. Its methods take byte offsets into it.
type scanner struct {
	text  string
	spans []Span
}

// addSpan records text[start:end] as a credential, less the placeholders in it and
// the punctuation that only joins them.
func (s *scanner) addSpan(name string, start, end int) {
	for literal := range strings.SplitSeq(s.text[start:end], placeholderByte) {
		if strings.Trim(literal, " /:;,=@.-_") != "" {
			s.spans = append(s.spans, Span{Start: start, End: start + len(literal), Name: name})
		}
		start += len(literal) + len(placeholderByte)
	}
}

// scanValue scans the whole value of name, which may contain spaces.
func (s *scanner) scanValue(name string, start, end int) {
	value := s.text[start:end]
	innerName, innerValue, isPair := cutPair(value)
	scheme, _, hasSpace := strings.Cut(value, " ")
	switch {
	case hasSpace && isAuthScheme(scheme) && (scheme == "Bearer" || isCredentialName(name, value)):
		s.addSpan(name, start+len(scheme)+len(" "), end)
	case isCredentialName(name, value), strings.Contains(value, "PRIVATE KEY-----"):
		s.addSpan(name, start, end)
	case isPair && isCredentialName(innerName, innerValue):
		s.scanValue(innerName, end-len(innerValue), end)
	default:
		isScanned := s.scanConnectionString(name, start, end)
		if !isScanned {
			s.scanWords(name, start, end)
		}
	}
}

// scanWords scans free text: a command line, JSON, a connection string or one word.
func (s *scanner) scanWords(name string, start, end int) {
	var previousWord string
	for offset := start; offset < end; {
		word := s.text[offset:s.findWordEnd(offset, end)]
		if word == "" {
			offset++
			continue
		}
		// A quoted string, as in JSON, may be a connection string.
		quoted := s.extendToQuote(offset, word, end)
		if quoted != word && !isCredentialName(name, word) && s.scanConnectionString(name, offset, offset+len(quoted)) {
			name = ""
			offset += len(quoted)
			continue
		}
		switch {
		case word == ":" || word == "=":
			name = previousWord
		case strings.HasPrefix(word, "--") && isName(word) && !isHighEntropy(word), name == "" && isOption(word):
			name = ""
			if isOption(word) {
				name = strings.TrimLeft(word, "-")
			}
		case word == "Bearer" || isAuthScheme(word) && hasCredentialWord(splitName(name)):
			name = "Authorization"
		case strings.ContainsAny(word[len(word)-1:], ":=") && hasCredentialWord(splitName(word)) &&
			!isHighEntropy(word):
			name = word[:len(word)-1]
		default:
			if isCredentialName(name, word) {
				word = s.extendToQuote(offset, word, end)
			}
			s.scanWord(name, offset, offset+len(word))
			name = ""
		}
		previousWord = word
		offset += len(word)
	}
}

// findWordEnd returns the end offset of the word at start. A URL may contain listDelimiters.
func (s *scanner) findWordEnd(start, end int) int {
	delimiters := wordDelimiters + listDelimiters
	for offset := start; offset < end; offset++ {
		if strings.HasPrefix(s.text[offset:end], "://") {
			delimiters = wordDelimiters
		}
		if strings.IndexByte(delimiters, s.text[offset]) >= 0 {
			return offset
		}
	}
	return end
}

// extendToQuote returns the quoted string that starts with word at start, or else word.
func (s *scanner) extendToQuote(start int, word string, end int) string {
	if start == 0 || strings.IndexByte(quotes, s.text[start-1]) < 0 {
		return word
	}
	quoted, _, _ := strings.Cut(s.text[start:end], s.text[start-1:start])
	return quoted
}

// scanWord scans a value without spaces.
func (s *scanner) scanWord(name string, start, end int) {
	word := s.text[start:end]
	innerName, innerValue, isPair := cutPair(word)
	switch {
	case isCredentialName(name, word):
		s.addSpan(name, start, end)
	case isPair && !hasTokenPrefix(innerName) && !isHighEntropy(innerName) && !isBareDSN(word):
		s.scanWord(innerName, end-len(innerValue), end)
	case strings.Contains(word, "://"):
		s.scanURL(name, start, end)
	case isFilePath(word):
	case hasTokenPrefix(word), isBareDSN(word):
		s.addSpan(name, start, end)
	case isIdentifierName(name):
	case isHighEntropy(trimRevision(word)), consistsOf(word, letters+digits) && isRandom(word, 10, 3):
		s.addSpan(name, start, end)
	}
}

// cutPair splits NAME=value, --name=value and "Name: value".
func cutPair(text string) (name, value string, found bool) {
	index := strings.IndexAny(text, "=:")
	if index < 0 || !isName(text[:index]) {
		return "", "", false
	}
	name, value = strings.TrimLeft(text[:index], "-"), strings.TrimLeft(text[index+1:], " ")
	isScheme := text[index] == ':' && (strings.HasPrefix(value, "//") || len(name) == 1)
	return name, value, !isScheme && strings.Trim(value, "=") != ""
}

// isBareDSN reports whether word has the form user:password@host, without a scheme.
func isBareDSN(word string) bool {
	userinfo, host, _ := strings.Cut(word, "@")
	user, password, _ := strings.Cut(userinfo, ":")
	// npm:package@version and image:tag@sha256:digest have that form, too.
	isPackage := user == "npm" || strings.HasPrefix(host, "sha256:") || strings.Contains(password, "/")
	return isName(user) && strings.Trim(password, placeholderByte) != "" && host != "" && !isPackage
}
