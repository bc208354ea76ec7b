package upstream

import (
	"bytes"
	"cmp"
	"errors"
	"html"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config/secrets"
	"mcp-connect/internal/mcp/wire"
	"mcp-connect/internal/platform/termtext"
)

// maxReasonLength bounds the server's error text in an error message.
const maxReasonLength = 500

// appendReason returns a copy of failure that quotes reason, whose secrets must be masked.
func appendReason(failure *apperror.Error, reason string) *apperror.Error {
	extended := *failure
	if reason != "" {
		extended.Message += "; its error text is: " + termtext.TruncateRunes(reason, maxReasonLength)
	}
	return &extended
}

// extractReason returns the explanation in an HTTP response, or "". It may contain secrets.
func extractReason(header http.Header, body []byte) string {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte(byteOrderMark)))
	var reason string
	switch object, err := wire.ParseObject(body); {
	case err == nil:
		reason = extractJSONReason(object)
	case bytes.HasPrefix(body, []byte("<")):
		_, rest, _ := strings.Cut(string(body), "<title>")
		title, _, _ := strings.Cut(rest, "<")
		reason = html.UnescapeString(title)
	case utf8.Valid(body):
		reason = string(body)
	}
	challenges, _ := oauthex.ParseWWWAuthenticate(header.Values("WWW-Authenticate")) // the header is optional
	for _, challenge := range challenges {
		reason = cmp.Or(reason, challenge.Params["error_description"], challenge.Params["error"])
	}
	return reason
}

// extractJSONReason reads the error formats of JSON-RPC, OAuth, RFC 9457 and common REST frameworks.
func extractJSONReason(object wire.Object) string {
	nested := []wire.Object{object.GetObject("error"), object.GetObject("detail"), object}
	if items, _ := wire.ParseArray(object.Get("errors")); len(items) > 0 {
		first, _ := wire.ParseObject(items[0]) // another type has no members
		nested = append(nested, first)
	}
	for _, candidate := range nested {
		for _, name := range []string{"error_description", "message", "Message", "detail", "error", "title"} {
			if text := candidate.GetString(name); text != "" {
				return text + formatVersions(&wire.Message{Error: candidate})
			}
		}
	}
	return ""
}

// getResponseReason returns the masked error text of response, with any versions that it lists.
func getResponseReason(response *wire.Message) string {
	return response.GetErrorText() + formatVersions(response)
}

// formatVersions returns a suffix that names the protocol versions that response lists, if any.
func formatVersions(response *wire.Message) string {
	versions := listSupportedVersions(response)
	if len(versions) == 0 {
		return ""
	}
	return " (supported versions: " + strings.Join(versions, ", ") + ")"
}

// sanitizeReason makes reason safe to print. It masks after sanitizing too, because the removal of a
// control character can complete a secret.
func (e *endpoint) sanitizeReason(reason string) string {
	reason = e.maskSecrets(termtext.SanitizeLine(e.maskSecrets(reason)))
	return termtext.TruncateRunes(reason, maxReasonLength)
}

// formatAddress returns address without its user information, its query and any key in its path.
func (e *endpoint) formatAddress(address *url.URL) string {
	return e.sanitizeReason(secrets.RedactURL(address.Scheme + "://" + address.Host + address.EscapedPath()))
}

// explainRejection adds the server's reason to err if err reports that the server rejected token.
func explainRejection(err error, token string, status *StatusError) error {
	isRejection := apperror.NeedsLogin(err) || errors.Is(err, apperror.LoginFailed)
	if token == "" || status.Reason == "" || !isRejection {
		return err
	}
	return appendReason(apperror.FromError(err), status.Reason).WithCause(err)
}
