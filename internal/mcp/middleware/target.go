package middleware

import (
	"slices"
	"strings"

	"mcp-connect/internal/mcp/policy"
	"mcp-connect/internal/mcp/wire"
)

var guardedMethods = []string{wire.CallTool, wire.ReadResource, wire.Subscribe, wire.GetPrompt, wire.Listen}

// isGuardedMethod also matches the variants of case and white space that a lenient server accepts.
func isGuardedMethod(method string) bool {
	method = strings.TrimSpace(method)
	return slices.ContainsFunc(guardedMethods, func(guarded string) bool { return strings.EqualFold(guarded, method) })
}

func requiresAuthorization(request *wire.Message) bool {
	return isGuardedMethod(request.Method) && !isListenWithoutResources(request)
}

// isListenWithoutResources reports whether request is a subscriptions/listen that names no
// resource. Any other is rejected: a caller subscribes to each resource with resources/subscribe.
func isListenWithoutResources(request *wire.Message) bool {
	if request.Method != wire.Listen || len(request.Params) != 1 {
		return false
	}
	filter := request.Params.GetObject("notifications")
	for key := range filter.All() {
		if strings.EqualFold(key, wire.ResourceFilterKey) {
			return false
		}
	}
	return filter != nil
}

// parseSubject returns the tool, resource or prompt that request uses. A prompt has no Kind. It
// returns false if a server could parse request differently: by taking another of two repeated
// members, by ignoring case, or by coercing a type.
func parseSubject(request *wire.Message) (subject policy.Subject, isUnambiguous bool) {
	if request.Params == nil || hasAmbiguousMembers(request.Params) {
		return subject, false
	}
	target := request.Params.Get("name")
	switch request.Method {
	case wire.CallTool:
		subject.Kind = policy.Tool
	case wire.ReadResource, wire.Subscribe:
		subject.Kind = policy.Resource
		target = request.Params.Get("uri")
	case wire.GetPrompt:
	default:
		return subject, false
	}
	subject.Name = wire.DecodeString(target)
	return subject, target == nil || target[0] == '"'
}

func hasAmbiguousMembers(params wire.Object) bool {
	seen := map[string]bool{}
	for name := range params.All() {
		for _, member := range []string{"name", "uri", "arguments"} {
			if !strings.EqualFold(name, member) {
				continue
			}
			if name != member || seen[member] {
				return true
			}
			seen[member] = true
		}
	}
	return false
}
