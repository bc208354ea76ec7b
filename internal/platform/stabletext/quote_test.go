package stabletext

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"unicode"
)

// The expected values are digests of strconv.Quote's result in Go 1.26 and in Go 1.27.
func TestQuoteMatchesGoReleasesForEveryCharacter(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	text.WriteString("\xe9\xff")
	for r := range rune(unicode.MaxRune + 1) {
		text.WriteRune(r)
	}
	for version, expected := range map[UnicodeVersion]string{
		Unicode15: "727244e973546166e56879be9ce82a89d24245a3be8efde7ecffe26b07a64985",
		Unicode17: "4dc4ca209c8465538889a7ef7df63ae18851a3e3248b5d6ffb5ee5b57a80a148",
	} {
		if digest := fmt.Sprintf("%x", sha256.Sum256([]byte(version.QuoteString(text.String())))); digest != expected {
			t.Errorf("Unicode %s: digest = %s, expected %s", version, digest, expected)
		}
	}
}
