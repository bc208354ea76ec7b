package auth

import (
	"strings"
	"testing"
	"unicode"
)

type decodedResponse struct {
	AccessToken string  `json:"access_token"`
	ExpiresIn   Seconds `json:"expires_in"`
	Scope       Text    `json:"scope"`
	ErrorFields
}

func TestDecodeResponseAcceptsFormatVariants(t *testing.T) {
	t.Parallel()
	tokens := decodedResponse{AccessToken: "a", ExpiresIn: 60, Scope: "read write"}
	for body, expected := range map[string]decodedResponse{
		`{"access_token":"a","expires_in":60,"scope":"read write","error":null}`:     tokens,
		"\uFEFF" + `{"expires_in":"60","scope":["read","write"],"access_token":"a"}`: tokens,
		"access_token=a&expires_in=60&scope=read+write\n":                            tokens,
		`{"expires_in":"never","scope":7,"access_token":"a"}`:                        {AccessToken: "a"},
		`{"error":{"code":4,"message":"expired"}}`:                                   {Error: "expired"},
		"error=slow_down&error_description=too+fast": {
			Error: "slow_down", Description: "too fast",
		},
		"Forbidden":              {Description: "Forbidden"},
		"<html>Forbidden</html>": {},
	} {
		var actual decodedResponse
		DecodeResponse([]byte(body), &actual)
		if actual != expected {
			t.Errorf("%s: actual %+v, expected %+v", body, actual, expected)
		}
	}
}

func TestSanitizeReasonMasksSecretsAndEscapeSequences(t *testing.T) {
	t.Parallel()
	actual := SanitizeReason("\x1b[2Jbad\nvalue se\x1b[0mcret+1 or secret%2B1", "secret+1")
	if expected := "bad value ... or ..."; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}

func FuzzDecodeResponse(f *testing.F) {
	f.Add([]byte(`{"error":["a"],"expires_in":"NaN"}`))
	f.Add([]byte("error=a&error_description=%1b%5b2J"))
	f.Fuzz(func(t *testing.T, body []byte) {
		var response decodedResponse
		DecodeResponse(body, &response)
		if reason := SanitizeReason(response.GetDescription()); strings.ContainsFunc(reason, unicode.IsControl) {
			t.Errorf("the reason %q contains a control character", reason)
		}
		if ConvertSeconds(float64(response.ExpiresIn)) < 0 {
			t.Errorf("expires_in %v gives a negative duration", response.ExpiresIn)
		}
	})
}
