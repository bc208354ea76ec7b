package batchfile

import (
	"bytes"
	"errors"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/document"
	"mcp-connect/internal/document/jsonedit"
	"mcp-connect/internal/mcp/catalog"
	"mcp-connect/internal/mcp/wire"
	"mcp-connect/internal/platform/termtext"
)

// A Call is one line of the input.
type Call struct {
	Line      int
	ID        wire.Raw // a string or a number as it was written, or nil
	Tool      string
	Arguments wire.Raw // an object
}

const callFormatHint = `write one call on each line, like {"id": "a", "tool": "search", "arguments": {"query": ` +
	`"tokens"}}`

// isBlank reports whether line contains only white space and comments.
func isBlank(line []byte) bool {
	line = bytes.TrimSpace(line)
	if bytes.HasPrefix(line, []byte("{")) {
		return false
	}
	standard, err := jsonedit.StandardizeJSON(line)
	return err == nil && standard == nil
}

// parseCall rejects unknown keys, since ignoring "args" or "Tool" would send an unintended, possibly billed,
// call.
func parseCall(lineNumber int, line []byte) (Call, error) {
	compact, err := catalog.ParseArguments(line)
	if syntaxErr, ok := errors.AsType[*document.SyntaxError](err); ok {
		return Call{}, newSyntaxError(line, syntaxErr)
	}
	object, err := wire.ParseObject(compact)
	if err != nil {
		return Call{}, apperror.NewInvalidInput("expected a JSON object").WithAction(callFormatHint)
	}
	call := Call{Line: lineNumber, Arguments: wire.Raw("{}")}
	for key, value := range object.All() {
		switch kind := value.Kind(); {
		case key == "id" && (kind == '"' || kind == '0'):
			call.ID = value
		case key == "id":
			return Call{}, apperror.NewInvalidInput(`"id" must be a string or a number`).WithAction(callFormatHint)
		case key == "tool":
			call.Tool = wire.DecodeString(value)
		case key != "arguments":
			return Call{}, apperror.NewInvalidInput(`the key %q is none of "id", "tool" and "arguments"`,
				termtext.TruncateRunes(key, 100)).
				WithAction(callFormatHint)
		case kind == '{':
			call.Arguments = value
		case kind != 'n':
			return Call{}, apperror.NewInvalidInput(`"arguments" must be an object`).WithAction(callFormatHint)
		}
	}
	if call.Tool == "" {
		return Call{}, apperror.NewInvalidInput(`"tool" must name a tool`).WithAction(callFormatHint)
	}
	return call, nil
}

func newSyntaxError(line []byte, syntaxErr *document.SyntaxError) error {
	line = bytes.TrimSpace(line)
	switch {
	case bytes.HasPrefix(line, []byte("[")):
		return apperror.NewInvalidInput("expected a JSON object, not an array").
			WithAction("%s; `jq -c '.[]'` turns an array into lines", callFormatHint)
	case string(line) == "{":
		return apperror.NewInvalidInput("a call spans several lines").
			WithAction("put each on one line, as `jq -c .` does")
	case bytes.ContainsRune(line, '\r'):
		return apperror.NewInvalidInput("the lines end in a lone CR").
			WithAction("save the file with LF or CRLF line ends")
	}
	return apperror.NewInvalidInput("%s, at column %d", syntaxErr.Reason, syntaxErr.Column).WithAction(callFormatHint)
}
