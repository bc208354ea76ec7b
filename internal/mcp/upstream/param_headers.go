package upstream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/wire"
)

const headerAnnotation = "x-mcp-header"

// A paramHeaderIndex records which tool arguments a modern HTTP server requires in Mcp-Param-*
// headers. It is updated from each tools/list response.
type paramHeaderIndex struct {
	mu          sync.RWMutex
	hasToolList bool
	tools       map[string][]headerParam
}

type headerParam struct {
	header string
	path   []string
}

// callWithParamHeaders sends a modern request with the headers that the tool's schema requires.
func (s *session) callWithParamHeaders(ctx context.Context, req Request) (*wire.Message, error) {
	if s.entry.URL == "" {
		return s.roundTrip(ctx, req)
	}
	// on failure, the call reports the error
	refreshTools := func() { _, _ = fetchAllPages(ctx, s.callServer, wire.Tools) }
	if req.Method == wire.CallTool && !s.paramHeaders.isLoaded() {
		refreshTools()
	}
	response, err := s.roundTrip(ctx, req)
	switch {
	case err != nil:
		return nil, err
	case req.Method == wire.ListTools && response.Result != nil:
		var invalidTools []mcp.InvalidTool
		response.Result, invalidTools = s.paramHeaders.indexPage(response.Result)
		s.reportInvalidTools(invalidTools)
	case req.Method == wire.CallTool && response.Error != nil && response.GetError().Code == wire.CodeHeaderMismatch:
		refreshTools()
		if !s.conn.isBilledCall(req.Message) { // not executed: the schema has changed
			return s.roundTrip(ctx, req)
		}
	}
	return response, nil
}

func (s *session) reportInvalidTools(tools []mcp.InvalidTool) {
	if s.conn.options.OnInvalidTool == nil {
		return
	}
	for _, tool := range tools {
		s.conn.options.OnInvalidTool(tool)
	}
}

func (m *paramHeaderIndex) isLoaded() bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.hasToolList
}

// indexPage records a page of tools. It returns the page without the tools whose annotations are
// invalid, as the specification requires.
func (m *paramHeaderIndex) indexPage(page wire.Object) (validPage wire.Object, invalidTools []mcp.InvalidTool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hasToolList = true
	if len(m.tools) == 0 && !bytes.Contains(page.Get("tools"), []byte(headerAnnotation)) {
		return page, nil
	}
	if m.tools == nil {
		m.tools = map[string][]headerParam{}
	}
	tools, err := wire.ParseArray(page.Get("tools"))
	if err != nil {
		return page, nil // validateResponse must see it unchanged
	}
	valid := slices.DeleteFunc(tools, func(raw wire.Raw) bool {
		tool, _ := wire.ParseObject(raw)
		params, violation := parseHeaderParams(tool.Get("inputSchema"))
		m.tools[tool.GetString("name")] = params
		if violation != "" {
			invalidTools = append(invalidTools, mcp.InvalidTool{Name: tool.GetString("name"), Reason: violation})
		}
		return violation != ""
	})
	return page.With("tools", wire.EncodeArray(valid)), invalidTools
}

// parseHeaderParams returns a schema's x-mcp-header annotations, or the rule that one violates.
func parseHeaderParams(inputSchema wire.Raw) (params []headerParam, violation string) {
	var root any
	decoder := json.NewDecoder(bytes.NewReader(inputSchema))
	decoder.UseNumber() // a bound may be beyond a float64
	if !bytes.Contains(inputSchema, []byte(headerAnnotation)) || decoder.Decode(&root) != nil {
		return nil, ""
	}
	// isReachable: nothing but "properties" leads from the root to node.
	var visitNode func(node any, path []string, isReachable bool)
	visitNode = func(node any, path []string, isReachable bool) {
		list, _ := node.([]any)
		for _, item := range list {
			visitNode(item, nil, false)
		}
		schema, _ := node.(map[string]any)
		for keyword, value := range schema {
			switch keyword {
			case headerAnnotation:
				name, _ := value.(string)
				isProperty := isReachable && len(path) > 0
				violation = cmp.Or(violation, findAnnotationViolation(name, schema["type"], isProperty, params))
				params = append(params, headerParam{name, path})
			case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
				children, _ := value.(map[string]any)
				for name, child := range children {
					visitNode(child, append(slices.Clip(path), name), isReachable && keyword == "properties")
				}
			case "const", "default", "enum", "examples": // data, not schemas
			default:
				visitNode(value, nil, false)
			}
		}
	}
	visitNode(root, nil, true)
	if violation != "" {
		return nil, violation
	}
	return params, ""
}

// findAnnotationViolation returns the rule that an annotation with the value name violates, or "".
func findAnnotationViolation(name string, schemaType any, isProperty bool, earlier []headerParam) string {
	switch {
	case !isProperty:
		return `an x-mcp-header annotation is not on a property that only "properties" keywords lead to`
	case !httpguts.ValidHeaderFieldName(name):
		return "an x-mcp-header annotation is not a valid HTTP header name"
	case !isHeaderType(schemaType):
		return "an x-mcp-header annotation is on a property whose type is not string, integer or boolean"
	case slices.ContainsFunc(earlier, func(param headerParam) bool { return strings.EqualFold(param.header, name) }):
		return "two x-mcp-header annotations name the same header"
	}
	return ""
}

func isHeaderType(schemaType any) bool {
	if union, ok := schemaType.([]any); ok {
		union = slices.DeleteFunc(union, func(t any) bool { return t == "null" })
		return len(union) == 1 && isHeaderType(union[0])
	}
	return schemaType == "string" || schemaType == "integer" || schemaType == "boolean"
}

// setHeaders sets the headers that duplicate parts of a modern message's body.
func (m *paramHeaderIndex) setHeaders(header http.Header, message *wire.Message) {
	if message.Method == "" {
		return
	}
	header.Set("Mcp-Method", encodeHeaderValue(message.Method))
	name, ok := message.GetTarget()
	if !ok && strings.HasPrefix(message.Method, "tasks/") {
		name, ok = message.Params.GetString("taskId"), true
	}
	if ok {
		header.Set("Mcp-Name", encodeHeaderValue(name))
	}
	if message.Method != wire.CallTool {
		return
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, param := range m.tools[name] {
		value := message.Params.Get("arguments")
		for _, step := range param.path {
			parent, _ := wire.ParseObject(value)
			value = parent.Get(step)
		}
		if text, ok := formatScalar(value); ok {
			header.Set("Mcp-Param-"+param.header, encodeHeaderValue(text))
		}
	}
}

func formatScalar(value wire.Raw) (string, bool) {
	if len(value) == 0 || strings.ContainsRune("{[n", rune(value[0])) {
		return "", false
	}
	if value[0] == '"' {
		return wire.DecodeString(value), true
	}
	// 42.0 and 4.2e1 are the integer 42.
	if n, err := strconv.ParseFloat(string(value), 64); err == nil && n == math.Trunc(n) && math.Abs(n) < 1<<53 {
		return strconv.FormatInt(int64(n), 10), true
	}
	return string(value), true
}

// encodeHeaderValue wraps text in the Base64 sentinel unless a header can carry it as is.
func encodeHeaderValue(text string) string {
	const prefix, suffix = "=?base64?", "?="
	isHeaderSafe := !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) &&
		strings.TrimSpace(text) == text &&
		(!strings.HasPrefix(text, prefix) || !strings.HasSuffix(text, suffix))
	if isHeaderSafe {
		return text
	}
	return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
}
