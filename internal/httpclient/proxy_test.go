package httpclient

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mcp-connect/internal/platform/environ"
)

func TestAllProxyIsTheFallback(t *testing.T) {
	t.Parallel()
	request := httptest.NewRequest(http.MethodGet, "https://mcp.example.test/", nil) // never sent
	for variables, expected := range map[string]string{
		"ALL_PROXY=http://a:1":                        "http://a:1",
		"all_proxy=socks://a:1":                       "socks5://a:1",
		"ALL_PROXY=http://a:1 https_proxy=http://b:2": "http://b:2",
		"ALL_PROXY=http://a:1 NO_PROXY=example.test":  "<nil>",
	} {
		proxy, err := newProxySelector(environ.Environment{Variables: strings.Fields(variables)})(request)
		if actual := fmt.Sprint(proxy); err != nil || actual != expected {
			t.Errorf("%s: actual %s, error %v; expected %s", variables, actual, err, expected)
		}
	}
}
