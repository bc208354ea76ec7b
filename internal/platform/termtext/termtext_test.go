package termtext

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSanitizeTextRemovesControlSequences(t *testing.T) {
	for input, expected := range map[string]string{
		"\x1b[1;31mred\x1b[0m":        "red",
		"\x1b]0;title\aa\x1b]x\x1b\\": "a",
		"a\x1bPq#0\x1b\\b\x1b(B":      "ab",
		"a\x9dbc":                     "a\uFFFDbc",
		"a\r\n\tb\x00\u009b":          "a\n\tb",
		"\u202e石榴\x1b":                "石榴",
	} {
		if actual := SanitizeText(input); actual != expected {
			t.Errorf("Text(%q) = %q, expected %q", input, actual, expected)
		}
	}
}

func TestTruncateRunesCountsRunes(t *testing.T) {
	for input, expected := range map[string]string{"a\n\t b": "a b", "一二三四": "一二三四", "一二三四五": "一二三…"} {
		if actual := TruncateRunes(input, 4); actual != expected {
			t.Errorf("Clip(%q, 4) = %q, expected %q", input, actual, expected)
		}
	}
}

func TestTruncateToWidthCountsColumns(t *testing.T) {
	t.Parallel()
	for input, expected := range map[string]string{
		"a\nb": "a b", "一二": "一二", "一二三": "一…", "a一二": "a一…", "cafe\u0301": "cafe\u0301",
	} {
		if actual := TruncateToWidth(input, 4); actual != expected {
			t.Errorf("Fit(%q, 4) = %q, expected %q", input, actual, expected)
		}
	}
}

func TestJoinedEmojiIsOneWideCharacter(t *testing.T) {
	t.Parallel()
	const emoji = "👩\u200d💻"
	if actual := MeasureWidth(emoji); actual != 2 {
		t.Errorf("MeasureWidth = %d, expected 2", actual)
	}
	if actual := TruncateToWidth(emoji+"abc", 4); actual != emoji+"a…" {
		t.Errorf("TruncateToWidth = %q, expected %q", actual, emoji+"a…")
	}
}

func TestWrapLineKeepsCommandsAndPathsUnbroken(t *testing.T) {
	t.Parallel()
	for line, expected := range map[string]string{
		"":                          "",
		"exactly 10":                "exactly 10",
		"  one two three four five": "  one two\n> three\n> four\n> five",
		"石榴是一个，工具 ok":               "石榴是一\n> 个，工具\n> ok",
		"a /路径/很长很长很长":              "a\n> /路径/很长很长很长",
		"a ` is no command":         "a ` is no\n> command",
		"  unbreakable-word":        "  unbreakable-word",
		"run `a long command`, ok":  "run\n> `a long command`,\n> ok",
	} {
		if actual := WrapLine(line, 10, "> "); actual != expected {
			t.Errorf("Wrap(%q) = %q, expected %q", line, actual, expected)
		}
	}
}

func FuzzSanitizeText(f *testing.F) {
	f.Add("\x1b\x1b[m[31m\u009b\u202e\x7f😀")
	f.Fuzz(func(t *testing.T, text string) {
		encoded, _ := json.Marshal(text)
		escaped := SanitizeJSON(string(encoded))
		if out := SanitizeText(text) + escaped; strings.ContainsFunc(out, isUnsafeControl) {
			t.Errorf("%q has a control character", out)
		}
		var decoded string
		if err := json.Unmarshal([]byte(escaped), &decoded); err != nil || utf8.ValidString(text) && decoded != text {
			t.Errorf("%q was decoded as %q: %v", text, decoded, err)
		}
	})
}
