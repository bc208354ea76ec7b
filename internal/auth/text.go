package auth

import (
	"crypto/rand"
	"net/url"
	"strings"
)

// NewSessionID returns a random login session ID, such as 7GQ2-KD4X.
func NewSessionID() string {
	text := rand.Text()
	return text[:4] + "-" + text[4:8]
}

// IsValidSessionID reports whether id is safe to put in a command and a file name.
func IsValidSessionID(id string) bool {
	return len(id) >= 4 && len(id) <= 64 && id[0] != '-' &&
		strings.Trim(id, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-") == ""
}

// SanitizeCode returns code if it has at most 40 lower-case letters and underscores, and otherwise "",
// because other text from a server may contain a secret or a terminal escape sequence.
func SanitizeCode(code string) string {
	if len(code) > 40 || strings.Trim(code, "abcdefghijklmnopqrstuvwxyz_") != "" {
		return ""
	}
	return code
}

// IsPrintableURI reports whether uri is absolute and can be printed without escaping.
func IsPrintableURI(uri string) bool {
	u, err := url.Parse(uri)
	return err == nil && u.Scheme != "" && IsVisibleASCII(uri)
}

// IsVisibleASCII reports whether text is non-empty and all visible ASCII, as a token in a header must be.
func IsVisibleASCII(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
