// Package mockserver is the remote server of the end-to-end tests and the demo: a real MCP server over
// Streamable HTTP on loopback, with a login, token rotation and fault injection. The product never imports
// it.
//
// Counters and faults name a target, which is an MCP method such as
// "tools/call" or a path such as [RefreshPath]. A request to the MCP endpoint
// matches both its method and [MCPPath].
//
// All methods are safe for concurrent use.
package mockserver

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// MCPPath is the path of the MCP endpoint.
const MCPPath = "/mcp"

// Options configure a Service. The zero value is a stateful server that requires no login and responds
// with event streams.
type Options struct {
	RequireLogin bool // the MCP endpoint requires an access token or an API key
	Stateless    bool // no MCP sessions, which also offers protocol 2026-07-28
	JSONResponse bool // respond with JSON rather than an event stream
	PageSize     int  // list entries per page; all on one by default

	PollInterval   time.Duration // between polls of a login; 50 ms by default
	LoginLifetime  time.Duration // of a pending login; 5 minutes by default
	TokenLifetime  time.Duration // of an access token; an hour by default
	MinTokenLength int           // minimum length of a token in bytes

	NoRotation bool // a refresh token stays valid, and a refresh returns no new one

	OAuth *OAuthOptions // enables the OAuth endpoints; implies RequireLogin
}

// A Service is one running mock server.
type Service struct {
	*tokenStore
	*deviceLogins
	*faultInjector
	*clientStore

	opts      Options
	addr      string
	toolCalls counter

	mu   sync.Mutex
	mcp  *mcp.Server
	http *http.Server
}

// Start starts a Service on a free loopback port. The caller must Stop it.
func Start(opts Options) (*Service, error) {
	listener, err := listenOnFreePort()
	if err != nil {
		return nil, fmt.Errorf("cannot start the mock server: %w", err)
	}
	tokens := newTokenStore(cmp.Or(opts.TokenLifetime, time.Hour), opts.MinTokenLength, opts.NoRotation)
	s := &Service{
		tokenStore: tokens,
		deviceLogins: newDeviceLogins(tokens, cmp.Or(opts.PollInterval, 50*time.Millisecond),
			cmp.Or(opts.LoginLifetime, 5*time.Minute)),
		faultInjector: newFaultInjector(),
		clientStore:   newClientStore(tokens),
		opts:          opts,
		addr:          listener.Addr().String(),
	}
	s.startServing(listener)
	return s, nil
}

// GetURL returns the URL of the MCP endpoint.
func (s *Service) GetURL() string { return "http://" + s.addr + MCPPath }

// GetAuthURL returns the base URL of the Shiliu login endpoints.
func (s *Service) GetAuthURL() string { return "http://" + s.addr + authPath }

// GetMCPServer returns the MCP server, to which a test may add tools of its own.
// Restart removes them.
func (s *Service) GetMCPServer() *mcp.Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mcp
}

// A Service listens on a port in [minPort, portLimit). The range is below the ephemeral ports and
// the product's OAuth callback ports, so that neither takes the port while the service is stopped,
// and so that a Service never takes a callback port that a login has selected but not yet bound.
const (
	minPort   = 12_000
	portLimit = 20_000
)

// listenOnFreePort binds a random loopback port, in at most 100 attempts.
func listenOnFreePort() (listener net.Listener, err error) {
	for range 100 {
		port := minPort + rand.IntN(portLimit-minPort)
		listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err == nil {
			break
		}
	}
	return listener, err
}

// Stop closes the listener and every connection. It is idempotent.
func (s *Service) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.http.Close()
	for session := range s.mcp.Sessions() {
		go session.Close() // asynchronous, because Close waits for running tools
	}
}

// Restart stops the service and starts it on the same port. It discards MCP
// sessions, and keeps logins, tokens, counters and faults.
func (s *Service) Restart() error {
	s.Stop()
	listener, err := net.Listen("tcp", s.addr)
	if err != nil {
		return fmt.Errorf("cannot restart the mock server: %w", err)
	}
	s.startServing(listener)
	return nil
}

func (s *Service) startServing(listener net.Listener) {
	server := s.newMCPServer()
	var endpoint http.Handler = mcp.NewStreamableHTTPHandler(
		func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{
			Stateless: s.opts.Stateless, JSONResponse: s.opts.JSONResponse, MaxRequestBodyBytes: -1,
		},
	)
	mux := http.NewServeMux()
	if s.opts.OAuth != nil {
		s.addOAuthRoutes(mux)
		endpoint = s.requireScope(endpoint)
	} else if s.opts.RequireLogin {
		endpoint = s.requireBearer(endpoint)
	}
	mux.Handle(MCPPath, endpoint)
	s.addShiliuRoutes(mux)
	httpServer := &http.Server{Handler: s.interceptRequests(mux), ReadHeaderTimeout: time.Minute}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.mcp = server
	s.http = httpServer
	// Closing a server frees its port only once Serve has taken the listener.
	serving := make(chan struct{})
	httpServer.BaseContext = func(net.Listener) context.Context {
		close(serving)
		return context.Background()
	}
	go func() { _ = httpServer.Serve(listener) }()
	<-serving
}

func (s *Service) requireBearer(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, ok := s.validateToken(getBearerToken(r)); !ok {
			w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
			http.Error(w, "unauthorized", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func getBearerToken(r *http.Request) string {
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		return token
	}
	return ""
}
