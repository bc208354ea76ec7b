package process

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const batchPrefix = `cmd.exe /e:on /v:off /d /s /c "`

func TestBatchCommandLineQuotesArguments(t *testing.T) {
	t.Parallel()
	actual, err := buildBatchCommandLine(`C:\Program Files\nodejs\npx.cmd`,
		[]string{"-y", "@scope/server", `D:\my files\`, "", `a"&calc`, "%PATH%"})
	expected := batchPrefix +
		`"C:\Program Files\nodejs\npx.cmd" -y @scope/server "D:\my files\\" "" "a""&calc" "%%cd:~,%PATH%%cd:~,%""`
	if actual != expected || err != nil {
		t.Errorf("actual %s, %v\nexpected %s", actual, err, expected)
	}
	if _, err := buildBatchCommandLine("a.cmd", []string{"one\r\ntwo"}); err == nil {
		t.Error("expected an error for a line break, which ends the command")
	}
	for path, expected := range map[string]bool{
		`C:\npx.CMD`: true, "cmd": false, "a.cmd.exe": false,
		"a.bat. ": true, //nolint:gocritic // Windows ignores the trailing space
	} {
		if isBatchFile(path) != expected {
			t.Errorf("isBatch(%q) is not %v", path, expected)
		}
	}
}

func TestBatchArgumentsRoundTrip(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		args := rapid.SliceOf(rapid.StringOf(rapid.SampledFrom([]rune(`a é"\%&|<>^!(),;=`)))).Draw(t, "args")
		line, err := buildBatchCommandLine("a.cmd", args)
		if err != nil {
			t.Fatal(err)
		}
		line = strings.TrimSuffix(strings.TrimPrefix(line, batchPrefix), `"`)
		if strings.Contains(strings.ReplaceAll(line, "%%cd:~,%", ""), "%") {
			t.Fatalf("%s has a bare %%", line)
		}
		for i, part := range strings.Split(line, `"`) {
			if i%2 == 0 && strings.ContainsAny(part, "&|<>^()") {
				t.Fatalf("cmd.exe would interpret %s in %s", part, line)
			}
		}
		if actual := splitCommandLine(strings.ReplaceAll(line, "%%cd:~,%", "%"))[1:]; !slices.Equal(actual, args) {
			t.Fatalf("%s is parsed as %q", line, actual)
		}
	})
}

// splitCommandLine follows the rules of Microsoft's C runtime.
func splitCommandLine(line string) (words []string) {
	var word []byte
	quoted := false
	for i := 0; i < len(line); i++ {
		switch rest := strings.TrimLeft(line[i:], `\`); {
		case line[i] == '\\' && strings.HasPrefix(rest, `"`):
			count := len(line) - i - len(rest)
			word = append(word, strings.Repeat(`\`, count/2)+strings.Repeat(`"`, count%2)...)
			i += count - 1 + count%2
		case quoted && strings.HasPrefix(line[i:], `""`):
			word = append(word, '"')
			i++
		case line[i] == '"':
			quoted = !quoted
		case line[i] == ' ' && !quoted:
			words = append(words, string(word))
			word = nil
		default:
			word = append(word, line[i])
		}
	}
	return append(words, string(word))
}
