package config

import (
	"encoding/json"
	"errors"
	"strings"

	"mcp-connect/internal/apperror"
)

// A HeadersCommand prints a server's headers as JSON. It is written as a string for the system's shell, or
// as a list of a program and its arguments.
type HeadersCommand struct {
	// Script has no placeholders, because the shell would execute their values. The shell expands variables.
	Script string
	Args   []string // starts with the program
}

// IsZero reports whether no command is configured.
func (c HeadersCommand) IsZero() bool { return c.Script == "" && len(c.Args) == 0 }

// MarshalJSON implements json.Marshaler.
func (c HeadersCommand) MarshalJSON() ([]byte, error) {
	if len(c.Args) > 0 {
		return json.Marshal(c.Args)
	}
	return json.Marshal(c.Script)
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *HeadersCommand) UnmarshalJSON(data []byte) error {
	*c = HeadersCommand{}
	if json.Unmarshal(data, &c.Script) == nil || json.Unmarshal(data, &c.Args) == nil {
		return nil
	}
	return errors.New("expected a string or a list of strings")
}

func (e Entry) validateHeadersCommand() error {
	switch command := e.HeadersCommand; {
	case command.IsZero():
		return nil
	case e.URL == "":
		return apperror.NewInvalidInput(`its "headersCommand" needs a "url"`).
			WithAction(`remove it; a local server takes its keys in "env"`)
	case strings.Contains(command.Script, "${"+secretPrefix):
		return apperror.NewInvalidInput(`its "headersCommand" is a shell command, which cannot contain a secret`).
			WithAction("write it as a list of the program and its arguments")
	}
	return nil
}
