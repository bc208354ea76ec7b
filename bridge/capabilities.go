package bridge

import (
	"cmp"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcp-connect/internal/mcp/wire"
)

// isInputRequest reports whether an input_required result can carry a request with method.
func isInputRequest(method string) bool {
	return method == wire.Elicit || method == wire.CreateMessage || method == wire.ListRoots
}

// findMissingCapability returns the client capability that inputRequest requires and declared
// lacks, in the form of a capabilities object, or nil.
func findMissingCapability(declared wire.Object, inputRequest *wire.Message) wire.Object {
	name, feature := getRequiredCapability(inputRequest)
	features := declared.GetObject(name)
	isImplied := feature == "" || feature == "form" && len(features) == 0 // an empty object means form
	if features != nil && (isImplied || features.Get(feature) != nil) {
		return nil
	}
	var required wire.Object
	if feature != "" {
		required = wire.NewObject(feature, wire.Raw("{}"))
	}
	return wire.NewObject(name, required.EncodeJSON())
}

// getRequiredCapability returns the capability that inputRequest requires, and a member of it or "".
func getRequiredCapability(inputRequest *wire.Message) (name, feature string) {
	params := inputRequest.Params
	switch {
	case inputRequest.Method == wire.ListRoots:
		return "roots", ""
	case inputRequest.Method == wire.Elicit:
		return "elicitation", cmp.Or(params.GetString("mode"), "form")
	case !wire.IsAbsent(params.Get("tools")), !wire.IsAbsent(params.Get("toolChoice")):
		return "sampling", "tools"
	}
	return "sampling", ""
}

// getCapabilities returns the client capabilities that apply to r. A modern agent declares them in
// each round.
func (r *request) getCapabilities() wire.Object {
	if r.isModern {
		return r.getRoundMeta().GetObject(wire.MetaCapabilities)
	}
	return r.caller.InitializeParams.GetObject("capabilities")
}

// rejectUndeclaredRequest returns the error response to an inputRequest that r has no capability
// for, or nil.
func (r *request) rejectUndeclaredRequest(inputRequest *wire.Message) *wire.Message {
	missing := findMissingCapability(r.getCapabilities(), inputRequest)
	if missing == nil {
		return nil
	}
	r.missingCapability.Store(&missing)
	message := "the agent's request does not declare the client capability " + string(missing.EncodeJSON())
	return wire.NewErrorResponse(jsonrpc.CodeMethodNotFound, message, nil)
}

// reportMissingCapability returns response, or a MissingRequiredClientCapability error with its
// message if it is an error that followed rejectUndeclaredRequest.
func (r *request) reportMissingCapability(response *wire.Message) *wire.Message {
	missing := r.missingCapability.Load()
	if missing == nil || response.Error == nil {
		return response
	}
	data := wire.NewObject("requiredCapabilities", missing.EncodeJSON())
	return wire.NewErrorResponse(wire.CodeMissingCapability, response.GetErrorText(), data.EncodeJSON())
}
