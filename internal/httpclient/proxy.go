package httpclient

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"mcp-connect/internal/platform/environ"
)

// newProxySelector returns the equivalent of http.ProxyFromEnvironment for the variables of environment.
// As in curl, ALL_PROXY applies to a scheme that has no variable of its own.
func newProxySelector(environment environ.Environment) func(*http.Request) (*url.URL, error) {
	getVariable := func(name string) string {
		return cmp.Or(environment.GetVariable(name), environment.GetVariable(strings.ToLower(name)))
	}
	fallback := getVariable("ALL_PROXY")
	if address, isSOCKS := strings.CutPrefix(fallback, "socks://"); isSOCKS { // as desktop settings export it
		fallback = "socks5://" + address
	}
	settings := httpproxy.Config{
		HTTPProxy:  cmp.Or(getVariable("HTTP_PROXY"), fallback),
		HTTPSProxy: cmp.Or(getVariable("HTTPS_PROXY"), fallback),
		NoProxy:    getVariable("NO_PROXY"),
		CGI:        environment.GetVariable("REQUEST_METHOD") != "",
	}
	selectProxy := settings.ProxyFunc()
	return func(request *http.Request) (*url.URL, error) { return selectProxy(request.URL) }
}
