package oauth

import (
	"context"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"syscall"

	"mcp-connect/internal/config"
	"mcp-connect/internal/httpclient"
)

// A networkZone classifies an IP address. A greater value is more private.
type networkZone int

const (
	publicZone networkZone = iota
	privateZone
	loopbackZone
	reservedZone // link-local (including cloud metadata services), multicast and unspecified
)

func classifyAddress(ip netip.Addr) networkZone {
	ip = ip.Unmap().WithZone("")
	isInPrefix := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) }
	switch {
	case ip.IsLoopback():
		return loopbackZone
	case !ip.IsGlobalUnicast() || isInPrefix("0.0.0.0/8"):
		return reservedZone
	case isInPrefix("64:ff9b::/96"): // NAT64 embeds an IPv4 address in the last 4 bytes
		return classifyAddress(netip.AddrFrom4([4]byte(ip.AsSlice()[12:])))
	case ip.IsPrivate() || isInPrefix("100.64.0.0/10") || isInPrefix("198.18.0.0/15"):
		return privateZone
	}
	return publicZone
}

// An addressFilter prevents server-side request forgery: it rejects metadata URLs in a more private zone
// than that of the MCP server. Origins that the user configured are exempt.
type addressFilter struct {
	server, issuer       *url.URL
	entry                config.Entry
	unfiltered, filtered *http.Transport
	lookupIP             func(ctx context.Context, network, host string) ([]netip.Addr, error)

	serverZoneOnce sync.Once
	serverZone     networkZone
}

func newAddressFilter(entry config.Entry, server *url.URL, base *http.Transport) *addressFilter {
	f := &addressFilter{
		server: server, issuer: server, entry: entry, unfiltered: base, filtered: base.Clone(),
		lookupIP: net.DefaultResolver.LookupNetIP,
	}
	if entry.Auth != nil && entry.Auth.Issuer != "" {
		if issuer, err := url.Parse(entry.Auth.Issuer); err == nil {
			f.issuer = issuer
		}
	}
	// Check the address when the socket connects, to prevent DNS rebinding.
	dialer := &net.Dialer{ControlContext: func(ctx context.Context, _, address string, _ syscall.RawConn) error {
		remoteAddress, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return f.checkZone(ctx, classifyAddress(remoteAddress.Addr()))
	}}
	f.filtered.DialContext = dialer.DialContext
	return f
}

// RoundTrip implements http.RoundTripper.
func (f *addressFilter) RoundTrip(req *http.Request) (*http.Response, error) {
	if httpclient.IsSameOrigin(req.URL, f.server) {
		// A gateway in front of the server may require the configured headers for metadata requests.
		req = req.Clone(req.Context())
		for name, value := range f.entry.Headers {
			if req.Header.Get(name) == "" && http.CanonicalHeaderKey(name) != "Authorization" {
				req.Header.Set(name, value)
			}
		}
	}
	if err := f.validateURL(req.Context(), req.URL); err != nil {
		return nil, err
	}
	if f.isTrustedOrigin(req.URL) || f.isProxied(req.URL) {
		return f.unfiltered.RoundTrip(req)
	}
	return f.filtered.RoundTrip(req)
}

func (f *addressFilter) isTrustedOrigin(u *url.URL) bool {
	return httpclient.IsSameOrigin(u, f.server) || httpclient.IsSameOrigin(u, f.issuer)
}

func (f *addressFilter) isProxied(u *url.URL) bool {
	proxy, _ := f.unfiltered.Proxy(&http.Request{URL: u})
	return proxy != nil
}

// validateURL checks the scheme and the resolved addresses of u without connecting. It is the only check
// for a URL that a proxy or a browser connects to.
func (f *addressFilter) validateURL(ctx context.Context, u *url.URL) error {
	if config.ValidateURL(u.String(), f.entry.AllowHTTP) != nil {
		return newLoginError("the OAuth metadata contains a URL that is not HTTPS")
	}
	if f.isTrustedOrigin(u) {
		return nil
	}
	for _, zone := range f.resolveZones(ctx, u.Hostname()) {
		if err := f.checkZone(ctx, zone); err != nil {
			return err
		}
	}
	return nil
}

// resolveZones returns the zones of the addresses of host, or none if only a proxy can resolve it.
func (f *addressFilter) resolveZones(ctx context.Context, host string) []networkZone {
	if config.IsLoopback(host) {
		return []networkZone{loopbackZone}
	}
	ips, _ := f.lookupIP(ctx, "ip", host)
	zones := make([]networkZone, len(ips))
	for i, ip := range ips {
		zones[i] = classifyAddress(ip)
	}
	return zones
}

func (f *addressFilter) checkZone(ctx context.Context, zone networkZone) error {
	if zone == publicZone {
		return nil
	}
	f.serverZoneOnce.Do(func() { f.serverZone = f.detectServerZone(ctx) })
	if zone == reservedZone || zone > f.serverZone {
		return newLoginError("the server's metadata refers to a more private network than that of the server").
			WithAction(`if its authorization server is in that network, set it as "issuer" in the server's "auth"`)
	}
	return nil
}

// detectServerZone returns the zone of the MCP server. The owner of a domain controls its DNS records, so
// the zone is that of the remote address of an actual connection.
func (f *addressFilter) detectServerZone(ctx context.Context) networkZone {
	host := f.server.Hostname()
	if f.isProxied(f.server) || config.IsLoopback(host) {
		if zones := f.resolveZones(ctx, host); len(zones) > 0 {
			return min(slices.Min(zones), loopbackZone)
		}
		return publicZone
	}
	var remoteAddress netip.AddrPort
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		remoteAddress, _ = netip.ParseAddrPort(info.Conn.RemoteAddr().String())
	}})
	req := &http.Request{
		Method: http.MethodHead, URL: &url.URL{Scheme: f.server.Scheme, Host: f.server.Host, Path: "/"},
		Header: http.Header{},
	}
	resp, err := f.unfiltered.RoundTrip(req.WithContext(ctx))
	if err != nil || !remoteAddress.IsValid() {
		return publicZone
	}
	_ = resp.Body.Close()
	return min(classifyAddress(remoteAddress.Addr()), loopbackZone)
}
