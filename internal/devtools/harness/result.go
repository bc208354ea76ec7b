package harness

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// A Result contains the output and exit code of a process.
type Result struct {
	Stdout, Stderr string
	ExitCode       int // -1 if a signal ended it

	t           T
	commandLine string
}

// String shows the command, its exit code and its output.
func (r Result) String() string {
	return fmt.Sprintf("%s (exit %d)\nstdout: %.8000s\nstderr: %.8000s", r.commandLine, r.ExitCode, r.Stdout, r.Stderr)
}

// AssertSuccess fails the test unless the process exited with 0.
func (r Result) AssertSuccess() Result {
	r.t.Helper()
	return r.AssertExitCode(0)
}

// AssertExitCode fails the test unless the process exited with code.
func (r Result) AssertExitCode(code int) Result {
	r.t.Helper()
	if r.ExitCode != code {
		r.t.Fatalf("expected exit %d from %s", code, r)
	}
	return r
}

// ParseStdout returns stdout, which must be one JSON document.
func (r Result) ParseStdout() JSON {
	r.t.Helper()
	return r.parseDocument("stdout", r.Stdout)
}

// ParseStderr returns stderr, which must be one JSON document: the error of a command run with --json.
func (r Result) ParseStderr() JSON {
	r.t.Helper()
	return r.parseDocument("stderr", r.Stderr)
}

func (r Result) parseDocument(name, text string) JSON {
	r.t.Helper()
	if !json.Valid([]byte(text)) {
		r.t.Fatalf("expected one JSON document on %s of %s", name, r)
	}
	return JSON(text)
}

// JSON is a document, byte for byte as the product wrote it. A path into it is
// keys and indexes joined by dots, such as "result.tools.0.name".
type JSON string

// GetJSON returns the value at path, or "" if there is none.
func (j JSON) GetJSON(path string) JSON {
	for key := range strings.SplitSeq(path, ".") {
		j = j.getChild(key)
	}
	return j
}

// GetString returns the string at path, the JSON text of any other value, or "" if there is none.
func (j JSON) GetString(path string) string {
	value := j.GetJSON(path)
	var s string
	if value == "null" || value.Decode(&s) != nil {
		return string(value)
	}
	return s
}

// GetStrings returns GetString(field) for each element of the array at path.
func (j JSON) GetStrings(path, field string) []string {
	var values []string
	for _, element := range j.GetJSON(path).getElements() {
		values = append(values, JSON(element).GetString(field))
	}
	return values
}

// Decode unmarshals the document into v.
func (j JSON) Decode(v any) error { return json.Unmarshal([]byte(j), v) }

func (j JSON) getChild(key string) JSON {
	var object map[string]json.RawMessage
	if j.Decode(&object) == nil {
		return JSON(object[key])
	}
	elements := j.getElements()
	if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(elements) {
		return JSON(elements[i])
	}
	return ""
}

func (j JSON) getElements() []json.RawMessage {
	var elements []json.RawMessage
	_ = j.Decode(&elements) // a non-array value has no elements
	return elements
}
