package bridge

import (
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcp-connect/internal/mcp/wire"
)

// validateMeta returns the error response to a request whose _meta lacks a member that the modern
// version requires, or names another version. Otherwise it returns nil.
func (b *bridge) validateMeta(r *request) *wire.Message {
	var missingKey string
	switch {
	case r.isModern && r.meta.GetString(wire.MetaVersion) != wire.ModernVersion:
		return newUnsupportedVersionResponse(r.meta.GetString(wire.MetaVersion))
	case r.isModern && r.meta.GetObject(wire.MetaCapabilities) == nil:
		missingKey = wire.MetaCapabilities
	case r.isModern, b.hasHandshake, r.Method == wire.Ping, r.Method == wire.Discover:
		return nil
	case b.isModern.Load(), r.meta.Get(wire.MetaCapabilities) != nil:
		missingKey = wire.MetaVersion
	default:
		return nil
	}
	return wire.NewErrorResponse(jsonrpc.CodeInvalidParams, "the request's _meta has no valid "+missingKey, nil)
}

// convertToModern adds the members that a modern agent expects, and that a legacy server or the
// bridge has omitted.
func (b *bridge) convertToModern(response *wire.Message, method string) {
	if response.Error != nil {
		convertErrorToModern(response)
	}
	if response.Result == nil || response.Result.Get("resultType") != nil {
		return
	}
	response.Result = b.addServerInfo(response.Result.With("resultType", wire.Raw(`"complete"`)))
	switch method {
	case wire.Discover, wire.ListTools, wire.ListPrompts, wire.ListResources, wire.ListTemplates, wire.ReadResource:
		response.Result = response.Result.
			WithDefault("ttlMs", wire.Raw("0")).
			WithDefault("cacheScope", wire.Raw(`"private"`))
	}
}

// convertErrorToModern replaces the error codes that the modern version forbids.
func convertErrorToModern(response *wire.Message) {
	switch response.GetError().Code {
	case wire.CodeResourceNotFound:
		response.Error = response.Error.With("code", wire.MustMarshal(jsonrpc.CodeInvalidParams))
	case wire.CodeURLElicitationRequired:
		// Agents show the message of an unknown error, and not its data.
		message := strings.TrimSpace(response.GetErrorText() + " (" + response.FormatURLInstructions() + ")")
		response.Error = response.Error.
			With("code", wire.MustMarshal(jsonrpc.CodeInternalError)).
			With("message", wire.EncodeString(message))
	}
}

// addServerInfo returns result with the server's identity in its _meta.
func (b *bridge) addServerInfo(result wire.Object) wire.Object {
	serverInfo := b.serverInfo.Load()
	if serverInfo == nil {
		serverInfo = new(b.getServerInfo(b.server.GetStatus().Info))
		b.serverInfo.CompareAndSwap(nil, serverInfo) // a concurrent handshake has the newer value
	}
	return result.With("_meta", result.GetObject("_meta").WithDefault(wire.MetaServer, *serverInfo).EncodeJSON())
}
