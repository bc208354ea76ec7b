package client_test

import (
	"context"
	"testing"
	"time"

	"mcp-connect/bridge/client"
	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestCallsHonorTheirContextsDuringARefresh(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{OAuth: &mockserver.OAuthOptions{}})
	home := harness.New(t)
	home.WriteConfig(map[string]config.Entry{"docs": {URL: service.GetURL()}})
	login := home.RunCommand("mcp-connect", "login", "docs", "--device", "--no-wait", "--store", "file", "--json").
		AssertSuccess().ParseStdout()
	harness.AssertNoError(t, service.ApproveLogin(login.GetString("user_code")))
	home.RunCommand(append(home.SplitCommandLine(login.GetString("poll_command")), "--wait")...).AssertSuccess()
	conn := connectService(t, newClient(t, client.Options{Home: home.Dir}), service)
	callAdd := func(ctx context.Context) error {
		_, err := conn.CallTool(ctx, "add", map[string]int{"a": 2, "b": 3})
		return err
	}

	requestCount := service.CountRequests(mockserver.OAuthTokenPath)
	service.ExpireAccessTokens()
	service.BlockRequests(mockserver.OAuthTokenPath, 1)
	firstContext, cancelFirst := context.WithCancel(t.Context())
	firstResult := make(chan error, 1)
	go func() { firstResult <- callAdd(firstContext) }()
	harness.WaitUntil(t, "the refresh to start", func() bool {
		return service.CountRequests(mockserver.OAuthTokenPath) > requestCount
	})

	secondContext, cancelSecond := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancelSecond()
	assertError(t, callAdd(secondContext), client.ErrTimeout)
	cancelFirst()
	assertError(t, <-firstResult, client.ErrCancelled)

	// Had either call waited for the exchange, that would have timed out and saved nothing.
	service.ClearFaults()
	conn.Close()
	status := home.RunCommand("mcp-connect", "status", "docs", "--json").AssertSuccess().ParseStdout()
	assertPrinted(t, status.GetString("credentialRefreshed"), "false")
	assertPrinted(t, service.GetGrantStats(), "{1 1 1 0}")
}
