package auth

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config/secrets"
	"mcp-connect/internal/platform/termtext"
)

// Seconds is a duration in an authorization server's response: a number, or a string that contains one.
// Any other value decodes as 0.
type Seconds float64

// UnmarshalJSON implements json.Unmarshaler.
func (s *Seconds) UnmarshalJSON(data []byte) error {
	number, err := strconv.ParseFloat(strings.Trim(string(data), `" `), 64)
	if err == nil && !math.IsNaN(number) {
		*s = Seconds(number)
	}
	return nil
}

// Text is a string in an authorization server's response. An array decodes as its elements joined by
// spaces, an object as its "message", and any other value as "".
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	var text string
	var elements []string
	var object struct{ Message string }
	switch {
	case json.Unmarshal(data, &text) == nil:
		*t = Text(text)
	case json.Unmarshal(data, &elements) == nil:
		*t = Text(strings.Join(elements, " "))
	case json.Unmarshal(data, &object) == nil:
		*t = Text(object.Message)
	}
	return nil
}

// ErrorFields are the fields in which an authorization server describes an error.
type ErrorFields struct {
	Error       Text `json:"error"`
	Description Text `json:"error_description"`
	Message     Text `json:"message"`
	Detail      Text `json:"detail"`
}

// GetDescription returns the server's text for the error. It may contain secrets and control characters.
func (f ErrorFields) GetDescription() string {
	description := string(cmp.Or(f.Description, f.Message, f.Detail))
	if SanitizeCode(string(f.Error)) == "" { // the field contains text instead of a code
		return cmp.Or(description, string(f.Error))
	}
	return description
}

// DecodeResponse decodes a JSON object or a form into target, which has JSON field tags. The body
// determines the format, because servers mislabel it. Other plain text decodes as error_description.
// Fields that are absent or have another type are left unchanged.
func DecodeResponse(body []byte, target any) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	if bytes.HasPrefix(body, []byte("{")) || bytes.HasPrefix(body, []byte("[")) {
		_ = json.Unmarshal(body, target) // callers check the fields they need
		return
	}
	if bytes.HasPrefix(body, []byte("<")) { // an HTML page
		return
	}
	fields := map[string]string{"error_description": string(body)}
	if form, _ := url.ParseQuery(string(body)); slices.ContainsFunc(formResponseFields, form.Has) {
		clear(fields)
		for name := range form {
			fields[name] = form.Get(name)
		}
	}
	encoded, _ := json.Marshal(fields) // strings always encode
	_ = json.Unmarshal(encoded, target)
}

// formResponseFields identify a form-encoded response.
var formResponseFields = []string{"access_token", "refresh_token", "device_code", "client_id", "error"}

// SanitizeReason returns a server's text as one short line, with "..." in place of each of secretValues
// and of anything else that looks like a credential.
func SanitizeReason(text string, secretValues ...string) string {
	const maxRuneCount = 300
	var encodings []string
	for _, value := range secretValues {
		encodings = append(encodings, value, url.QueryEscape(value))
	}
	text = secrets.MaskValues(termtext.SanitizeText(text), encodings)
	text = secrets.ReplaceSpans(text, secrets.FindCredentials("", text), func(_, _ string) string { return "..." })
	return termtext.TruncateRunes(text, maxRuneCount)
}

// A reasonError is the cause by which an error carries the server's sanitized reason.
type reasonError string

func (r reasonError) Error() string { return string(r) }

// AddReason returns a copy of err, which still matches err, whose message ends in reason. reason must be a
// result of SanitizeReason.
func AddReason(err *apperror.Error, reason string) *apperror.Error {
	if reason == "" {
		return err
	}
	derived := err.WithCause(errors.Join(reasonError(reason), err))
	derived.Message += ": " + reason
	return derived
}

// GetReason returns the reason that AddReason added to err, or "".
func GetReason(err error) string {
	reason, _ := errors.AsType[reasonError](err)
	return string(reason)
}
