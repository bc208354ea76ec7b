package termtext

import "fmt"

// FormatCount returns count and noun, with an "s" unless count is 1: "1 tool", "3 tools".
func FormatCount(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
