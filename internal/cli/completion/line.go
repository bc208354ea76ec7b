package completion

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/kballard/go-shellquote"
)

// A Line is a command line that is still being typed.
type Line struct {
	Command     *kong.Node
	Args        []string          // the finished arguments
	Flags       map[string]string // the finished flags, by their long names
	CurrentWord string            // the word at the cursor
	Flag        *kong.Flag        // the flag whose value that word is, if any

	flagPrefix    string // "--flag=", if the current word starts so
	expectsValue  bool   // the next word is the VALUE of a flag such as --arg KEY VALUE
	areFlagsEnded bool   // a -- has ended the flags
}

// ParseLine reads text, which ends at the cursor. Kong's own parser stops at the first
// missing argument, so it cannot parse an incomplete line.
func ParseLine(root *kong.Node, text string) Line {
	l := Line{Command: root, Flags: map[string]string{}}
	const cursor = "\x00" // makes the empty text after a trailing space a word
	words, err := shellquote.Split(strings.Trim(text, "\ufeff\r\n") + cursor)
	if err != nil || len(words) < 2 { // an open quote, which is most likely around a path
		l.areFlagsEnded = true
		return l
	}
	l.CurrentWord = strings.TrimSuffix(words[len(words)-1], cursor)
	for _, word := range words[1 : len(words)-1] {
		l.consumeWord(word)
	}
	name, _, hasValue := strings.Cut(l.CurrentWord, "=")
	if hasValue && l.Flag == nil && !l.areFlagsEnded {
		l.Flag = l.findFlag(name)
		if l.Flag != nil {
			l.flagPrefix = name + "="
		}
	}
	return l
}

func (l *Line) consumeWord(word string) {
	childIndex := slices.IndexFunc(l.Command.Children, func(n *kong.Node) bool {
		return n.Name == word || slices.Contains(n.Aliases, word)
	})
	switch {
	case l.Flag != nil:
		l.setFlag(l.Flag, word)
	case l.expectsValue:
		l.expectsValue = false
	case l.areFlagsEnded:
	case word == "--":
		l.areFlagsEnded = true
	case strings.HasPrefix(word, "-"):
		name, value, hasValue := strings.Cut(word, "=")
		if flag := l.findFlag(name); flag != nil && (hasValue || flag.IsBool()) {
			l.setFlag(flag, value)
		} else {
			l.Flag = flag
		}
	case childIndex >= 0 && l.Args == nil:
		l.Command = l.Command.Children[childIndex]
	default:
		l.Args = append(l.Args, word)
	}
}

func (l *Line) setFlag(flag *kong.Flag, value string) {
	l.Flags[flag.Name] = value
	l.Flag = nil
	l.expectsValue = flag.PlaceHolder == "KEY VALUE"
}

func (l Line) findFlag(word string) *kong.Flag {
	for _, flag := range slices.Concat(l.Command.AllFlags(false)...) {
		if word == "--"+flag.Name || word == "-"+string(flag.Short) {
			return flag
		}
	}
	return nil
}

// CompleteFromGrammar returns the result, if the grammar alone determines it: commands, flags, the
// values of an enum, and files.
func (l Line) CompleteFromGrammar() (result Result, isComplete bool) {
	switch positionals := l.Command.Positional; {
	case l.expectsValue:
	case l.areFlagsEnded:
		result.IncludesFiles = true
	case l.Flag != nil && l.Flag.Enum != "":
		result = NewResult(slices.DeleteFunc(l.Flag.EnumSlice(), func(value string) bool { return value == "" })...)
	case l.Flag != nil:
		result.IncludesFiles = slices.Contains([]string{"FILE", "DIR", "PATH"}, l.Flag.PlaceHolder)
		return result, result.IncludesFiles
	case strings.HasPrefix(l.CurrentWord, "-"):
		for _, flag := range slices.Concat(l.Command.AllFlags(true)...) {
			result.AddCandidate("--"+flag.Name, flag.Help)
		}
	case l.Args == nil && !l.Command.Leaf():
		for _, child := range l.Command.Children {
			if !child.Hidden {
				result.AddCandidate(child.Name, child.Help)
			}
		}
	case len(l.Args) < len(positionals) && positionals[len(l.Args)].Enum != "":
		result = NewResult(positionals[len(l.Args)].EnumSlice()...)
	default:
		return result, false
	}
	return result, true
}
