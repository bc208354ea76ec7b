package upstream

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"mcp-connect/internal/httpclient"
	"mcp-connect/internal/mcp/wire"
)

const maxRedirectCount = 5

// postToTarget posts message to target. For a request without side effects, it follows the
// same-origin redirects that the HTTP client does not, and updates target for later requests.
func (e *endpoint) postToTarget(
	ctx context.Context,
	target *atomic.Pointer[url.URL],
	header http.Header,
	message *wire.Message,
) (*http.Response, error) {
	address := target.Load()
	for redirectCount := 0; ; redirectCount++ {
		resp, err := e.sendAuthorized(ctx, http.MethodPost, address, header.Clone(), message)
		if err != nil {
			return nil, err
		}
		location := getSameOriginLocation(resp, e.url)
		if location == nil || !isSafeMethod(message.Method) || redirectCount == maxRedirectCount {
			if redirectCount > 0 && isSuccess(resp) {
				target.Store(address)
			}
			e.conn.recordRetryAfter(resp)
			return resp, nil
		}
		discardResponse(resp)
		address = location
	}
}

// getSameOriginLocation returns the URL on origin to which resp redirects its request, or nil.
func getSameOriginLocation(resp *http.Response, origin *url.URL) *url.URL {
	switch resp.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
	default:
		return nil
	}
	location, err := resp.Location()
	if err != nil {
		return nil
	}
	if location.Scheme == "http" && strings.EqualFold(location.Host, origin.Host) {
		location.Scheme = origin.Scheme // a server behind a TLS-terminating proxy reports its own scheme
	}
	if !httpclient.IsSameOrigin(location, origin) {
		return nil
	}
	location.User = origin.User
	return location
}
