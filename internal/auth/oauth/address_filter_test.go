package oauth

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config"
)

func TestClassifyAddress(t *testing.T) {
	for expected, addresses := range map[networkZone]string{
		publicZone:   "203.0.113.7 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::203.0.113.7",
		privateZone:  "10.0.0.1 172.16.0.1 192.168.0.1 100.64.0.1 198.18.0.1 fd12::1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1",
		loopbackZone: "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1 64:ff9b::127.0.0.1",
		reservedZone: "169.254.1.1 fe80::1 fe80::1%eth0 0.0.0.0 0.1.2.3 :: 224.0.0.1 255.255.255.255 " +
			"::ffff:169.254.1.1 64:ff9b::169.254.1.1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if actual := classifyAddress(netip.MustParseAddr(address)); actual != expected {
				t.Errorf("%s is in zone %d, expected %d", address, actual, expected)
			}
		}
	}
}

// lookupFakeIP resolves the names of these tests, and addresses, without DNS.
func lookupFakeIP(_ context.Context, _, host string) (ips []netip.Addr, _ error) {
	names := map[string]string{
		"public.test": "203.0.113.7", "private.test": "10.0.0.1", "loopback.test": "127.0.0.1",
		"link.test":  "169.254.1.1",
		"mixed.test": "203.0.113.7 10.0.0.1",
	}
	for address := range strings.FieldsSeq(names[host] + " " + host) {
		if ip, err := netip.ParseAddr(address); err == nil {
			ips = append(ips, ip)
		}
	}
	return ips, nil
}

// newOfflineFilter returns a filter whose dial function always fails the test. It has a proxy configured,
// so it detects the server's zone by lookup only.
func newOfflineFilter(t *testing.T, server string, auth *config.Auth) *addressFilter {
	dial := func(_ context.Context, _, address string) (net.Conn, error) {
		t.Errorf("unexpected connection to %s", address)
		return nil, errors.New("network access is disabled")
	}
	base := &http.Transport{Proxy: http.ProxyURL(parseURL(t, "http://proxy.test")), DialContext: dial}
	f := newAddressFilter(config.Entry{Auth: auth}, parseURL(t, server), base)
	f.lookupIP, f.filtered.DialContext = lookupFakeIP, dial
	return f
}

func parseURL(t *testing.T, address string) *url.URL {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestFilterRejectsZoneMorePrivateThanServer(t *testing.T) {
	hosts := map[networkZone]string{
		publicZone:   "public.test 203.0.113.9",
		privateZone:  "private.test mixed.test 192.168.0.1 [fd12::1] [::ffff:10.0.0.1]",
		loopbackZone: "loopback.test localhost 127.0.0.1 [::1]",
		reservedZone: "link.test 169.254.1.1 [fe80::1] 0.0.0.0",
	}
	for server, maxZone := range map[string]networkZone{
		"public.test": publicZone, "mixed.test": publicZone, "unresolved.test": publicZone, "private.test": privateZone,
		"localhost": loopbackZone,
	} {
		f := newOfflineFilter(t, "https://"+server+"/mcp", nil)
		for zone, names := range hosts {
			for host := range strings.FieldsSeq(names) {
				err := f.validateURL(t.Context(), parseURL(t, "https://"+host+":8443/token"))
				allowed := zone <= maxZone
				if allowed && err != nil || !allowed && !errors.Is(err, apperror.LoginFailed) {
					t.Errorf("from %s to %s: %v", server, host, err)
				}
			}
		}
	}
}

func TestFilterExemptsOnlyConfiguredIssuer(t *testing.T) {
	f := newOfflineFilter(t, "https://public.test/mcp", &config.Auth{Issuer: "https://private.test/tenant"})
	for address, allowed := range map[string]bool{
		"https://private.test/token": true, "https://private.test:8443/token": false, "https://10.0.0.1/token": false,
		"http://public.test/token": false, "file:///token": false, "https://user@public.test/token": false,
	} {
		if err := f.validateURL(t.Context(), parseURL(t, address)); allowed != (err == nil) {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestRejectedRequestIsNotSent(t *testing.T) {
	f := newOfflineFilter(t, "https://public.test/mcp", nil)
	_, err := f.RoundTrip(&http.Request{URL: parseURL(t, "https://private.test/token"), Header: http.Header{}})
	if !errors.Is(err, apperror.LoginFailed) {
		t.Errorf("actual %v", err)
	}
}

// A name may resolve to different addresses at validation and at connection time.
func TestFilterChecksAddressOnConnect(t *testing.T) {
	var requests atomic.Int32
	loopbackServer := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer loopbackServer.Close()
	for serverZone, expected := range map[networkZone]int32{publicZone: 0, privateZone: 0, loopbackZone: 1} {
		f := newAddressFilter(config.Entry{}, parseURL(t, loopbackServer.URL), &http.Transport{DisableKeepAlives: true})
		f.serverZoneOnce.Do(func() { f.serverZone = serverZone })
		requests.Store(0)
		resp, err := f.filtered.RoundTrip(httptest.NewRequest(http.MethodGet, loopbackServer.URL, nil))
		if err == nil {
			resp.Body.Close()
		}
		if actual := requests.Load(); actual != expected || expected == 0 && !errors.Is(err, apperror.LoginFailed) {
			t.Errorf("from zone %d, %d requests were received: %v", serverZone, actual, err)
		}
	}
}
