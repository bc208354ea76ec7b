package terminal

import (
	"cmp"
	"context"
	"strings"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/catalog"
	"mcp-connect/internal/mcp/wire"
	"mcp-connect/internal/platform/termtext"
)

// PromptElicitation shows the params of an elicitation/create request, and returns its result.
func (p *Prompter) PromptElicitation(ctx context.Context, params wire.Object) (wire.Object, error) {
	unlock := p.lockTerminal()
	defer unlock()
	newResult := func(action string) wire.Object { return wire.NewObject("action", wire.EncodeString(action)) }
	p.printLine("%s asks: %s", p.serverName, params.GetString("message"))
	if params.GetString("mode") == "url" {
		p.printLine("Open this in a browser, if you trust it:\n  %s", termtext.SanitizeLine(params.GetString("url")))
		if !p.PromptConfirmation(ctx, "Continue?") {
			return newResult("decline"), nil
		}
		return newResult("accept"), nil
	}
	if !p.PromptConfirmation(ctx, "Answer it?") {
		return newResult("decline"), nil
	}
	var content wire.Object
	for _, field := range catalog.NewSchema(params.Get("requestedSchema")).ListFields() {
		value, ok := p.promptField(ctx, field)
		if !ok {
			return newResult("cancel"), nil
		}
		if value != nil {
			content = content.With(field.Name, value)
		}
	}
	return newResult("accept").With("content", content.EncodeJSON()), nil
}

// promptField prompts until the user enters a valid value. An empty line selects the
// default, or returns nil for an optional field.
func (p *Prompter) promptField(ctx context.Context, field catalog.Field) (wire.Raw, bool) {
	if description := wire.DecodeString(field.GetKeyword("description")); description != "" {
		p.printLine("  %s", description)
	}
	for _, line := range field.FormatChoiceTitles() {
		p.printLine("    %s", termtext.SanitizeLine(line))
	}
	defaultValue := field.GetKeyword("default")
	title := cmp.Or(wire.DecodeString(field.GetKeyword("title")), field.Name)
	for {
		line, ok := p.promptLine(ctx, "%s (%s):", title, DescribeField(field))
		switch {
		case !ok, line == "" && (defaultValue != nil || !field.Required):
			return defaultValue, ok
		case line == "":
			continue
		}
		value := field.ParseValue(line)
		err := field.Validate(ctx, value)
		if err == nil {
			return value, true
		}
		p.printLine("  %s.", apperror.FromError(err).Message)
	}
}

// DescribeField returns the type of field, and its default or whether it is required.
func DescribeField(field catalog.Field) string {
	words := []string{field.FormatFullLabel(), "optional"}
	if defaultValue := field.GetKeyword("default"); defaultValue != nil {
		words[1] = "default " + termtext.TruncateRunes(string(defaultValue), 60)
	} else if field.Required {
		words[1] = "required"
	}
	return strings.Join(words, ", ")
}
