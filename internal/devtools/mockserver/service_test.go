package mockserver_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

type service struct {
	*mockserver.Service
	t *testing.T
}

type authResponse struct {
	Error      string  `json:"error"`
	RetryAfter float64 `json:"retry_after_seconds"`
	DeviceCode string  `json:"device_code"`
	UserCode   string  `json:"user_code"`
	Access     string  `json:"access_token"`
	Refresh    string  `json:"refresh_token"`
}

func startService(t *testing.T, opts mockserver.Options) service {
	t.Helper()
	t.Parallel()
	s, err := mockserver.Start(opts)
	assertNoError(t, err)
	t.Cleanup(s.Stop)
	return service{s, t}
}

func assertNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertEqual[T comparable](t *testing.T, description string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s: actual %+v, expected %+v", description, actual, expected)
	}
}

func (s service) postJSON(
	ctx context.Context, url, bearer, body string,
) (status int, response authResponse, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	assertNoError(s.t, err)
	req.Close = true
	req.Header = http.Header{
		"Authorization": {"Bearer " + bearer},
		"Content-Type":  {"application/json"},
		"Accept":        {"application/json, text/event-stream"},
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, response, err
	}
	defer resp.Body.Close()
	_ = json.NewDecoder(resp.Body).Decode(&response) // only login responses have these fields
	return resp.StatusCode, response, nil
}

func (s service) postToAuth(path, field, value string) authResponse {
	_, response, err := s.postJSON(s.t.Context(), s.GetAuthURL()+path, "", fmt.Sprintf("{%q:%q}", field, value))
	assertNoError(s.t, err)
	return response
}

func (s service) startLogin() authResponse { return s.postToAuth("/code", "", "") }
func (s service) pollLogin(login authResponse) authResponse {
	return s.postToAuth("/token", "device_code", login.DeviceCode)
}
func (s service) refreshTokens(login authResponse) authResponse {
	return s.postToAuth("/refresh", "refresh_token", login.Refresh)
}

func (s service) logIn() authResponse {
	login := s.startLogin()
	assertNoError(s.t, s.ApproveLogin(login.UserCode))
	return s.pollLogin(login)
}

const echoCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"text":"hi"}}}`

// callEcho returns the HTTP status of a tool call to a stateless service, or 0 if the request fails.
func (s service) callEcho(bearer string) int {
	status, _, _ := s.postJSON(s.t.Context(), s.GetURL(), bearer, echoCall)
	return status
}

func TestServesTheSDKClient(t *testing.T) {
	t.Parallel()
	variants := []mockserver.Options{
		{}, {JSONResponse: true, PageSize: 2}, {Stateless: true}, {Stateless: true, JSONResponse: true},
	}
	for _, opts := range variants {
		t.Run(fmt.Sprintf("stateless=%t,json=%t", opts.Stateless, opts.JSONResponse), func(t *testing.T) {
			s := startService(t, opts)
			client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
			session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: s.GetURL()}, nil)
			assertNoError(t, err)
			defer session.Close()

			var names []string
			for tool, err := range session.Tools(t.Context(), nil) {
				assertNoError(t, err)
				names = append(names, tool.Name)
			}
			assertEqual(t, "tools", fmt.Sprint(names), fmt.Sprint(mockserver.ListToolNames()))
			assertEqual(t, "paged", s.CountRequests("tools/list") > 1, opts.PageSize > 0)

			sum, err := session.CallTool(t.Context(),
				&mcp.CallToolParams{Name: "add", Arguments: map[string]int{"a": 2, "b": 3}})
			assertNoError(t, err)
			assertEqual(t, "sum", sum.Content[0].(*mcp.TextContent).Text, "5")
			failed, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "fail"})
			assertNoError(t, err)
			assertEqual(t, "isError", failed.IsError, true)
		})
	}
}

func TestPortIsBelowCallbackPorts(t *testing.T) {
	t.Parallel()
	const minCallbackPort = 20_000 // see internal/auth/oauth
	for range 20 {
		s, err := mockserver.Start(mockserver.Options{})
		assertNoError(t, err)
		s.Stop()
		endpoint, err := url.Parse(s.GetURL())
		assertNoError(t, err)
		if port := netip.MustParseAddrPort(endpoint.Host).Port(); port >= minCallbackPort {
			t.Fatalf("the port is %d, expected less than %d", port, minCallbackPort)
		}
	}
}

func TestDeviceLogin(t *testing.T) {
	s := startService(t, mockserver.Options{RequireLogin: true, Stateless: true, MinTokenLength: 6000})
	login, denied, expired := s.startLogin(), s.startLogin(), s.startLogin()
	assertEqual(t, "first poll", s.pollLogin(login).Error, "authorization_pending")
	s.InjectSlowDown(7 * time.Second)
	assertEqual(t, "slowed poll", s.pollLogin(login), authResponse{Error: "slow_down", RetryAfter: 7})

	assertNoError(t, errors.Join(s.ApproveLogin(login.UserCode), s.DenyLogin(denied.UserCode),
		s.ExpireLogin(expired.UserCode)))
	assertEqual(t, "denied", s.pollLogin(denied).Error, "access_denied")
	assertEqual(t, "expired", s.pollLogin(expired).Error, "expired_token")
	tokens := s.pollLogin(login)
	assertEqual(t, "second redemption", s.pollLogin(login).Error, "invalid_grant")
	assertEqual(t, "token is large", len(tokens.Access) >= 6000, true)

	key := s.NewAPIKey()
	assertEqual(t, "with the token", s.callEcho(tokens.Access), http.StatusOK)
	assertEqual(t, "with a key", s.callEcho(key), http.StatusOK)
	assertEqual(t, "with the refresh token", s.callEcho(tokens.Refresh), http.StatusUnauthorized)
	for _, secret := range []string{login.DeviceCode, tokens.Access, tokens.Refresh, key} {
		assertEqual(t, "secret is listed", slices.Contains(s.ListSecrets(), secret), true)
	}
}

func TestTokenRotationAndRevocation(t *testing.T) {
	s := startService(t, mockserver.Options{RequireLogin: true, Stateless: true})
	first := s.logIn()
	s.ExpireAccessTokens()
	assertEqual(t, "expired token", s.callEcho(first.Access), http.StatusUnauthorized)
	second := s.refreshTokens(first)
	assertEqual(t, "refreshed token", s.callEcho(second.Access), http.StatusOK)
	assertEqual(t, "reuse", s.refreshTokens(first).Error, "invalid_grant")
	assertEqual(t, "token after reuse", s.callEcho(second.Access), http.StatusUnauthorized)
	assertEqual(t, "refresh after reuse", s.refreshTokens(second).Error, "invalid_grant")

	revoked := s.logIn()
	s.postToAuth("/revoke", "refresh_token", revoked.Refresh)
	assertEqual(t, "revoked token", s.callEcho(revoked.Access), http.StatusUnauthorized)
	s.RejectNewTokens(true)
	assertEqual(t, "rejected token", s.callEcho(s.logIn().Access), http.StatusUnauthorized)
	assertEqual(t, "grants", s.GetGrantStats(),
		mockserver.GrantStats{IssuedCount: 3, ActiveCount: 1, RefreshCount: 1, ReuseCount: 1})
}

func TestFaults(t *testing.T) {
	s := startService(t, mockserver.Options{Stateless: true, JSONResponse: true})
	s.FailRequests("tools/call", http.StatusServiceUnavailable, 1)
	s.DropResponses(mockserver.MCPPath, 1)
	assertEqual(t, "failed call", s.callEcho(""), http.StatusServiceUnavailable)
	assertEqual(t, "dropped call", s.callEcho(""), 0)
	assertEqual(t, "runs", s.CountToolCalls("echo"), 1)

	s.BlockRequests("tools/call", mockserver.Always)
	requestCount := s.CountRequests("tools/call")
	blockedStatus := make(chan int, 1)
	go func() { blockedStatus <- s.callEcho("") }()
	harness.WaitUntil(t, "the blocked call to arrive", func() bool {
		return s.CountRequests("tools/call") > requestCount
	})
	select {
	case status := <-blockedStatus:
		t.Fatalf("the blocked call returned status %d before ClearFaults", status)
	case <-time.After(100 * time.Millisecond):
	}
	s.ClearFaults()
	assertEqual(t, "released call", <-blockedStatus, http.StatusOK)
	assertEqual(t, "call after ClearFaults", s.callEcho(""), http.StatusOK)

	s.Stop()
	assertEqual(t, "stopped", s.callEcho(""), 0)
	assertNoError(t, s.Restart())
	assertEqual(t, "restarted", s.callEcho(""), http.StatusOK)
}
