package oauth

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"time"

	"mcp-connect/internal/config"
	"mcp-connect/internal/platform/retry"
)

// IsLoopbackRedirect reports whether uri is an HTTP loopback URI. For any other redirect URI, the user
// must paste the callback URL.
func IsLoopbackRedirect(uri string) bool {
	u, err := url.Parse(uri)
	return err == nil && u.Scheme == "http" && config.IsLoopback(u.Hostname())
}

// ListenForRedirect listens on each address that the host of the loopback uri may resolve to.
func ListenForRedirect(uri string) ([]net.Listener, error) {
	u, err := url.Parse(uri)
	if err != nil {
		return nil, err
	}
	listen := func(host string) (net.Listener, error) {
		return net.Listen("tcp", net.JoinHostPort(host, cmp.Or(u.Port(), "80")))
	}
	host := u.Hostname()
	isHostname := net.ParseIP(host) == nil
	if isHostname {
		host = "127.0.0.1"
	}
	first, err := listen(host)
	if err != nil {
		return nil, err
	}
	if isHostname {
		if second, err := listen("::1"); err == nil { // not every machine has IPv6
			return []net.Listener{first, second}, nil
		}
	}
	return []net.Listener{first}, nil
}

// waitForFreePort reports whether the port of uri is free. It waits up to one second for the callback
// server of the previous login to exit.
func waitForFreePort(ctx context.Context, uri string) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for IsLoopbackRedirect(uri) {
		if listeners, err := ListenForRedirect(uri); err == nil {
			for _, listener := range listeners {
				_ = listener.Close()
			}
			break
		}
		if !retry.Sleep(ctx, 50*time.Millisecond) {
			return false
		}
	}
	return true
}

// allocateRedirectURI returns a URI with a free port below the ephemeral range, so that the OS does not
// assign the port before the callback server starts or a later login reuses it.
func allocateRedirectURI() (uri string, err error) {
	const firstPort, portCount, maxAttempts = 20000, 12000, 20
	for range maxAttempts {
		var listener net.Listener
		if listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", firstPort+rand.IntN(portCount))); err == nil {
			return "http://" + listener.Addr().String() + "/callback", listener.Close()
		}
	}
	return "", newLoginError("cannot listen on loopback: %v", err).WithAction("log in with --device")
}

// IsListening reports whether the host and port of uri accept a TCP connection.
func IsListening(uri string) bool {
	u, err := url.Parse(uri)
	if err != nil {
		return false
	}
	conn, err := net.DialTimeout("tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80")), time.Second)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}
