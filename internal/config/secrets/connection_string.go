package secrets

import "strings"

// A property is one key=value pair of a connection string. start and end are the
// offsets of the value, without its quotes.
type property struct {
	key        string
	start, end int
}

// scanConnectionString scans text[start:end] if it is a list of key=value pairs separated by
// semicolons, as in ADO.NET, ODBC and JDBC, and reports whether it is. A value may contain spaces.
func (s *scanner) scanConnectionString(name string, start, end int) bool {
	address, _, hasSeparator := strings.Cut(s.text[start:end], ";")
	if !hasSeparator {
		return false
	}
	hasAddress := strings.HasPrefix(address, "jdbc:")
	offset := start
	if hasAddress {
		offset += len(address) + len(";")
	}
	properties, ok := s.parseProperties(offset, end)
	if !ok {
		return false
	}
	if hasAddress {
		s.scanWords(name, start, start+len(address))
	}
	for _, property := range properties {
		s.scanValue(property.key, property.start, property.end)
	}
	return true
}

// parseProperties returns the pairs in text[start:end], or false if it contains other text.
func (s *scanner) parseProperties(start, end int) (properties []property, ok bool) {
	for {
		rest := strings.TrimLeft(s.text[start:end], "; ")
		if rest == "" {
			return properties, true
		}
		key, rest, hasValue := strings.Cut(rest, "=")
		if !hasValue || !consistsOf(key, letters+digits+"-_. ") {
			return nil, false
		}
		rest = strings.TrimLeft(rest, " ")
		start = end - len(rest)
		key = strings.Trim(key, "- ")
		if length := measureQuotedValue(rest); length > 0 {
			properties = append(properties, property{key: key, start: start + 1, end: start + length - 1})
			start += length
			continue
		}
		value, _, _ := strings.Cut(rest, ";")
		properties = append(properties, property{key: key, start: start, end: start + len(value)})
		start += len(value)
	}
}

// measureQuotedValue returns the length, including the delimiters, of the "value", 'value' or
// {value} that starts text and ends a pair, or 0. A doubled closing delimiter is an escape.
func measureQuotedValue(text string) int {
	if text == "" || !strings.ContainsAny(text[:1], quotes+"{") {
		return 0
	}
	closing := strings.Replace(text[:1], "{", "}", 1)
	for offset := 1; offset < len(text); offset++ {
		rest, isClosing := strings.CutPrefix(text[offset:], closing)
		if !isClosing {
			continue
		}
		if strings.HasPrefix(rest, closing) {
			offset++
		} else if rest = strings.TrimLeft(rest, " "); rest == "" || rest[0] == ';' {
			return offset + 1
		}
	}
	return 0
}
