package config

import (
	"net/netip"
	"net/url"
	"strings"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config/secrets"
)

// ValidateURL accepts HTTPS, HTTP on loopback and, if allowHTTP is set, any HTTP URL. It rejects userinfo
// and a fragment.
func ValidateURL(rawURL string, allowHTTP bool) error {
	u, err := url.Parse(rawURL)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return newURLError("it is not a valid https:// or http:// URL").WithAction("write it as https://HOST/PATH")
	case u.User != nil:
		return newURLError("it contains a user name or a password").
			WithAction("run `mcp-connect secret set NAME` and send ${secret:NAME} in a header instead")
	case strings.Contains(rawURL, "#"):
		return newURLError("it has a fragment").WithAction("remove the # and what follows it")
	case u.Scheme == "http" && !allowHTTP && !IsLoopback(u.Hostname()):
		return newURLError("plain HTTP to another machine is not encrypted").
			WithAction(`use https://, or allow it with --allow-http or "allowHttp": true`)
	}
	return nil
}

// IsLoopback reports whether host, which has no port, is "localhost" or a loopback IP address. It does no
// DNS lookup.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// resolvePresetURL returns productionURL, or flagValue if that is a loopback URL and allowLocalhost is
// set.
func resolvePresetURL(flagValue, productionURL string, allowLocalhost bool) (string, error) {
	if flagValue == "" || isSameURL(flagValue, productionURL) {
		return productionURL, nil
	}
	if u, err := url.Parse(flagValue); err != nil || !allowLocalhost || !IsLoopback(u.Hostname()) {
		return "", newURLError("this server accepts only " + productionURL).
			WithAction("omit the flag, or pass --allow-localhost for a loopback URL")
	}
	return flagValue, ValidateURL(flagValue, false)
}

func newURLError(reason string) *apperror.Error {
	return apperror.New(apperror.ConfigInvalid, apperror.StageEndpoint, "cannot use the URL: %s", reason)
}

func isURL(server string) bool { return strings.Contains(server, "://") }

func isSameURL(a, b string) bool { return canonicalizeURL(a) == canonicalizeURL(b) }

// canonicalizeURL lower-cases the host of rawURL, and removes a default port and trailing slashes.
func canonicalizeURL(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return rawURL
	}
	defaultPort := ":443"
	if u.Scheme == "http" {
		defaultPort = ":80"
	}
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), strings.TrimRight(u.RawPath, "/")
	return u.String()
}

// formatDisplayURL removes the query, fragment and userinfo of rawURL, and redacts a key in its path.
// rawURL may contain placeholders, so it is not parsed.
func formatDisplayURL(rawURL string) string {
	rawURL = secrets.RedactURL(rawURL)
	if end := strings.IndexAny(rawURL, "?#"); end >= 0 {
		rawURL = rawURL[:end]
	}
	var scheme string
	if i := strings.Index(rawURL, "://"); i >= 0 {
		scheme, rawURL = rawURL[:i+len("://")], rawURL[i+len("://"):]
	}
	authority, _, _ := strings.Cut(rawURL, "/")
	return scheme + rawURL[strings.LastIndexByte(authority, '@')+1:]
}
