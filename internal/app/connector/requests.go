package connector

import "mcp-connect/internal/mcp/wire"

// NewToolRequest returns the request that calls a tool. arguments is an object, or nil.
func NewToolRequest(name string, arguments wire.Raw) *wire.Message {
	return newNamedRequest(wire.CallTool, name, arguments)
}

// NewPromptRequest returns the request that gets a prompt. arguments is an object, or nil.
func NewPromptRequest(name string, arguments wire.Raw) *wire.Message {
	return newNamedRequest(wire.GetPrompt, name, arguments)
}

// NewResourceRequest returns the request that reads a resource.
func NewResourceRequest(uri string) *wire.Message {
	return wire.NewResourceRequest(wire.ReadResource, uri)
}

func newNamedRequest(method, name string, arguments wire.Raw) *wire.Message {
	if arguments == nil {
		arguments = wire.Raw("{}")
	}
	params := wire.NewObject("name", wire.EncodeString(name)).With("arguments", arguments)
	return &wire.Message{Method: method, Params: params}
}
