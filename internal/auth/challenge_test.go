package auth

import (
	"net/http"
	"slices"
	"strings"
	"testing"
)

func newResponse(status int, authorization string, headers ...string) *http.Response {
	return &http.Response{
		StatusCode: status, Header: http.Header{"Www-Authenticate": headers},
		Request: &http.Request{Header: http.Header{"Authorization": {authorization}}},
	}
}

func TestParseRejectionToleratesSyntaxErrors(t *testing.T) {
	t.Parallel()
	const metadataURL = "https://example.com/m?a=b"
	for _, template := range []string{
		`Bearer realm="x", resource_metadata="URL", scope="read write"`,
		`Bearer realm="x" resource_metadata="URL" scope="read write"`,
		`bearer, Resource_Metadata = "URL"; scope="read write"`,
		`Bearer error_description="no "exp" claim", resource_metadata="URL", scope="read write"`,
		`Bearer error_description="add \", scope=\"admin\"", resource_metadata=URL, scope='read write'`,
		`Bearer resource_metadata="URL", scope="read write`,
		`resource_metadata="URL",scope="read write"`,
		`Basic realm="x", scope="other" Bearer resource_metadata="URL", scope="read write"`,
		`Negotiate abc==, Bearer resource_metadata="URL", scope="read write"`,
		`Gateway resource_metadata="URL", scope="read write"`,
		"Basic realm=\n" + `Bearer resource_metadata="URL"` + "\n" + `Bearer scope="read write"`,
		`DPoP resource_metadata="other"` + "\n" + `Bearer resource_metadata="URL", scope="read write"`,
	} {
		headers := strings.Split(strings.ReplaceAll(template, "URL", metadataURL), "\n")
		response := newResponse(http.StatusUnauthorized, "", headers...)
		rejection, _ := ParseRejection(response)
		if rejection.MetadataURL != metadataURL || !slices.Equal(rejection.Scopes, []string{"read", "write"}) {
			t.Errorf("%q: got %+v", headers, rejection.Challenge)
		}
	}
}

func TestParseRejectionClassifiesStatus(t *testing.T) {
	t.Parallel()
	const challenge = `Bearer resource_metadata="https://example.com/m"`
	for _, testCase := range []struct {
		status                           int
		authorization, header            string
		isRejection, isInsufficientScope bool
	}{
		{http.StatusUnauthorized, "", "", true, false},
		{http.StatusFound, "Bearer t", challenge, true, false},
		{http.StatusFound, "", `Basic realm="x"`, false, false},
		{http.StatusForbidden, "", challenge, true, false},
		{http.StatusForbidden, "Bearer t", challenge, false, false},
		{http.StatusForbidden, "Bearer t", `Bearer error="invalid_token"`, true, false},
		{http.StatusForbidden, "Bearer t", `Bearer error="insufficient_scope"`, true, true},
		{http.StatusOK, "", challenge, false, false},
		{http.StatusBadGateway, "", challenge, false, false},
	} {
		response := newResponse(testCase.status, testCase.authorization, testCase.header)
		rejection, isRejection := ParseRejection(response)
		if isRejection != testCase.isRejection ||
			isRejection && rejection.IsInsufficientScope() != testCase.isInsufficientScope {
			t.Errorf("%+v: got %+v, %v", testCase, rejection, isRejection)
		}
	}
}

// FuzzParseChallenges checks that any header can be parsed, and that a correctly quoted value is preserved.
func FuzzParseChallenges(f *testing.F) {
	f.Add(`Bearer realm="a "b" c", scope=d\`)
	f.Add(`=", '=`)
	f.Fuzz(func(t *testing.T, text string) {
		parseChallenges(text)
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)
		params := parseBearerParams([]string{`Bearer realm="` + quoted + `", scope="read"`})
		if params["realm"] != text || params["scope"] != "read" {
			t.Errorf("realm %q: got %q", text, params)
		}
	})
}
