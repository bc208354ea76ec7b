package policy

import (
	"encoding/hex"
	"path"
	"slices"
	"strings"
)

const maxDecodingCount = 4 // the maximum nesting of percent-encoding

// listInterpretations returns the ways in which a server may interpret text. A server may
// percent-decode it any number of times, treat a backslash as a slash, and parse it as a URL.
func listInterpretations(text string) []string {
	var interpretations []string
	for range maxDecodingCount + 1 {
		slashed := strings.ReplaceAll(strings.TrimSpace(text), `\`, "/")
		interpretations = append(interpretations, slashed)
		if hasScheme(slashed) { // a URL parser removes tabs and newlines, and stops at the query
			url := strings.NewReplacer("\t", "", "\n", "", "\r", "").Replace(slashed)
			if end := strings.IndexAny(url, "?#"); end >= 0 {
				url = url[:end]
			}
			interpretations = append(interpretations, url)
		}
		if !strings.Contains(text, "%") {
			break
		}
		encoded := text
		text = decodePercent(text)
		if text == encoded {
			break
		}
	}
	return slices.Compact(interpretations)
}

func hasScheme(text string) bool {
	end := strings.IndexAny(text, ":/ \n")
	return end > 0 && strings.HasPrefix(text[end:], ":/")
}

// normalizeURI resolves dot segments and repeated slashes in the path of uri.
func normalizeURI(uri string) string {
	scheme, rest, _ := strings.Cut(uri, "://")
	host, uriPath, ok := strings.Cut(rest, "/")
	if !ok {
		return uri
	}
	return scheme + "://" + host + path.Clean("/"+uriPath)
}

// decodePercent decodes each valid escape. url.PathUnescape fails on one invalid escape, which
// would hide the others.
func decodePercent(text string) string {
	decoded := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			if b, err := hex.DecodeString(text[i+1 : i+3]); err == nil {
				c = b[0]
				i += 2
			}
		}
		decoded = append(decoded, c)
	}
	return strings.ToValidUTF8(string(decoded), "\uFFFD")
}
