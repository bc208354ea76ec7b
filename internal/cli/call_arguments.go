package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"mcp-connect/internal/app/calls"
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/cli/terminal"
	"mcp-connect/internal/mcp/catalog"
	"mcp-connect/internal/mcp/wire"
)

type argumentFlags struct {
	Args       *string      `xor:"args" placeholder:"JSON" help:"The arguments as a JSON object."`
	ArgsFile   string       `xor:"args" placeholder:"FILE" help:"Read that object from FILE."`
	ArgsStdin  bool         `xor:"args" help:"Read that object from stdin."`
	Arg        literalPairs `placeholder:"KEY VALUE" help:"One argument as a literal string: no @FILE, no JSON."`
	NoValidate bool         `help:"Send the arguments without validating them."`
}

// literalPairs collects each --arg KEY VALUE.
type literalPairs struct{ pairs []catalog.Pair }

// Decode implements kong.MapperValue. VALUE is the next word, even if it starts with a dash.
func (l *literalPairs) Decode(ctx *kong.DecodeContext) error {
	key, err := ctx.Scan.PopValue("KEY")
	if err != nil {
		return err
	}
	value := ctx.Scan.Pop()
	if value.IsEOL() || key.String() == "" {
		return errors.New("expected KEY and VALUE as two words")
	}
	l.pairs = append(l.pairs, catalog.Pair{Key: key.String(), Text: fmt.Sprint(value.Value), IsLiteral: true})
	return nil
}

// readArguments reads the arguments from the flags and from words, which follow the tool's name.
func (f argumentFlags) readArguments(a *app, words []string) (arguments calls.Arguments, err error) {
	arguments.SkipsValidation = f.NoValidate
	var text []byte
	source := "the JSON arguments"
	switch hasObjectFlag := f.Args != nil || f.ArgsFile != "" || f.ArgsStdin; {
	case hasObjectFlag && len(words) > 0:
		return arguments, apperror.NewInvalidInput("the arguments are given twice").
			WithAction("use one of the --args flags, or put them after the tool")
	case f.Args != nil:
		text = []byte(*f.Args)
	case hasObjectFlag:
		if f.ArgsFile != "" && f.ArgsFile != "-" {
			arguments.SourceFiles = []string{f.ArgsFile}
		}
		source = "the arguments in " + cmp.Or(f.ArgsFile, "stdin")
		if text, err = a.readText(cmp.Or(f.ArgsFile, "-")); err != nil {
			return arguments, err
		}
	case len(words) == 1 && strings.IndexAny(strings.TrimSpace(words[0]), "{[") == 0:
		text = []byte(words[0])
	default:
		arguments.Pairs, arguments.SourceFiles, err = a.readPairs(words)
		arguments.Pairs = append(arguments.Pairs, f.Arg.pairs...)
		return arguments, err
	}
	if len(f.Arg.pairs) > 0 {
		return arguments, apperror.NewInvalidInput("--arg cannot be combined with a JSON object").
			WithAction("put the value in the object")
	}
	if arguments.Object, err = catalog.ParseArguments(text); err != nil {
		return arguments, apperror.NewInvalidInput("cannot read %s: %v", source, err).
			WithAction(`give one object, such as {"key": "value"}`)
	}
	return arguments, nil
}

// readPairs reads key=value words, and the files that they name.
func (a *app) readPairs(words []string) (pairs []catalog.Pair, sourceFiles []string, err error) {
	hasReadStdin := false
	for i, word := range words {
		key, text, ok := strings.Cut(word, "=")
		if !ok || key == "" { // the message omits word, which may be part of a secret
			return nil, nil, apperror.NewInvalidInput("argument %d is not key=value", i+1).
				WithAction("put quotes around a value or a JSON object that has spaces")
		}
		switch path, isFileReference := strings.CutPrefix(text, "@"); {
		case isFileReference && strings.HasPrefix(path, "@"):
			text = path
		case isFileReference && path == "-" && hasReadStdin:
			return nil, nil, apperror.NewInvalidInput("two values are to come from stdin").
				WithAction("put one of them in a file")
		case isFileReference:
			content, err := a.readText(path)
			if errors.Is(err, fs.ErrNotExist) {
				err = apperror.FromError(err).
					WithAction("check the path, or write %s=@@... for a text that starts with @", key)
			}
			if err != nil {
				return nil, nil, err
			}
			text = string(content)
			if path == "-" {
				hasReadStdin = true
			} else {
				sourceFiles = append(sourceFiles, path)
			}
		}
		pairs = append(pairs, catalog.Pair{Key: key, Text: text})
	}
	return pairs, sourceFiles, nil
}

// readText reads part of a request from the file at path, or from stdin if path is "-".
func (a *app) readText(path string) ([]byte, error) {
	name := path
	if path == "-" {
		name = "stdin"
	}
	text, err := terminal.ReadText(a.ctx, path, wire.MaxMessageSize+1)
	switch {
	case errors.Is(err, apperror.Cancelled):
		return nil, err
	case err != nil:
		return nil, apperror.NewInvalidInput("cannot read %s: %v", name, cmp.Or(errors.Unwrap(err), err)).
			WithAction("check the path").WithCause(err)
	case len(text) > wire.MaxMessageSize:
		return nil, apperror.New(apperror.LimitExceeded, apperror.StageArguments,
			"%s is over the limit of 128 MiB", name).
			WithAction("send less at a time")
	case !utf8.Valid(text):
		return nil, apperror.NewInvalidInput("%s is not UTF-8 text", name).
			WithAction("save it as UTF-8, or encode binary data as the tool requires, such as with base64")
	}
	return text, nil
}
