package wire

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
)

// The checks in this file read only the first bytes of a member, so their cost does
// not depend on the size of the result.

// IsAbsent reports whether value is missing or null.
func IsAbsent(value Raw) bool { return value == nil || string(value) == "null" }

// ValidateEnvelope returns an error unless the response m has either a result object
// or a well-formed error object. A member that is null counts as absent.
func (m *Message) ValidateEnvelope() error {
	hasError := m.Error != nil || !IsAbsent(m.otherMembers.Get("error"))
	hasResult := m.Result != nil || !IsAbsent(m.otherMembers.Get("result"))
	switch {
	case hasError && hasResult:
		return errors.New(`it has both "result" and "error"`)
	case hasError && !isErrorObject(m.Error):
		return errors.New(`"error" is not an object with an integer "code" and a string "message"`)
	case !hasError && !hasResult:
		return errors.New(`it has neither "result" nor "error"`)
	case hasResult && m.Result == nil:
		return errors.New(`"result" is not an object`)
	}
	return nil
}

func isErrorObject(object Object) bool {
	_, err := strconv.ParseInt(string(object.Get("code")), 10, 64)
	return err == nil && isString(object.Get("message"))
}

func isString(value Raw) bool { return bytes.HasPrefix(value, []byte(`"`)) }

// GetErrorText returns the text of m's error member, even a malformed one, or "".
func (m *Message) GetErrorText() string {
	if m.MaskedErrorText != "" {
		return m.MaskedErrorText
	}
	if m.Error != nil {
		return m.Error.GetString("message")
	}
	return m.otherMembers.GetString("error")
}

// ValidateResult returns an error unless result has the members that MCP requires
// of a complete result of request. Any object is valid for an unknown method.
func ValidateResult(request *Message, result Object) error {
	switch request.Method {
	case CallTool:
		return validateToolResult(request, result)
	case ReadResource:
		return validateObjectArray(result, "contents")
	case GetPrompt:
		return validateObjectArray(result, "messages")
	}
	for _, list := range Lists {
		if list.Method == request.Method {
			return validatePage(list, result)
		}
	}
	return nil
}

func validateToolResult(request *Message, result Object) error {
	isError := result.Get("isError")
	switch {
	case !IsAbsent(isError) && string(isError) != "true" && string(isError) != "false":
		return errors.New(`"isError" is not a boolean`)
	case result.Get("content") != nil:
	case result.IsTrue("isError"), !IsAbsent(result.Get("structuredContent")):
		return nil // the official SDKs accept these without "content"
	case !IsAbsent(request.Params.Get("task")) && result.GetObject("task") != nil:
		return nil // tasks/result returns the content
	}
	return validateObjectArray(result, "content")
}

func validatePage(list List, page Object) error {
	if cursor := page.Get("nextCursor"); !IsAbsent(cursor) && !isString(cursor) {
		return errors.New(`"nextCursor" is not a string`)
	}
	return validateObjectArray(page, list.Field)
}

// validateObjectArray checks that the named member is an array that is empty or starts
// with an object. It accepts null, which is how Go servers encode an empty slice.
func validateObjectArray(result Object, name string) error {
	value := result.Get(name)
	switch {
	case value == nil:
		return fmt.Errorf("the result has no %q", name)
	case IsAbsent(value):
		return nil
	case value[0] == '[':
		if first := bytes.TrimSpace(value[1:])[0]; first == '{' || first == ']' {
			return nil
		}
	}
	return fmt.Errorf("%q is not an array of objects", name)
}

// ParseEmptyResponse returns the response in data that ParseMessages rejects because it has
// neither result nor error, or nil. The "jsonrpc" member distinguishes it from a
// JSON log line that has an "id".
func ParseEmptyResponse(data []byte) *Message {
	object, _ := ParseObject(data) // other input has no members
	if object.Get("jsonrpc") == nil || IsAbsent(object.Get("id")) || object.Get("method") != nil {
		return nil
	}
	return &Message{ID: object.Get("id")}
}
