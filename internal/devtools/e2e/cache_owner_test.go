package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// readStartupResponses returns the responses of a new bridge to initialize and resources/list.
func readStartupResponses(home *harness.Home, argv ...string) string {
	agent := home.StartAgent(argv...)
	agent.Initialize()
	agent.CallMethod("resources/list", `{}`)
	return agent.Wait().AssertSuccess().Stdout
}

func TestCacheIsNotServedToAnotherLogin(t *testing.T) {
	t.Parallel()
	for name, logIn := range map[string]func(*presetFixture) *presetFixture{
		"device login": func(user *presetFixture) *presetFixture {
			user.LogInToShiliu(user.service)
			return user
		},
		"stored API key": func(user *presetFixture) *presetFixture {
			user.RunWithInput(user.service.NewAPIKey(), user.buildCommand("login", "--legacy-api-key")...).
				AssertSuccess()
			return user
		},
		"API key in the environment": func(user *presetFixture) *presetFixture {
			return user.withVariables("SHILIU_AI_API_KEY=" + user.service.NewAPIKey())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user := logIn(newPresetFixture(t, mockserver.Options{}))
			service := user.service
			bridge := harness.BuildShiliuCommand(user.service, "mcp")
			service.GetMCPServer().AddResource(&mcp.Resource{Name: "private-diary", URI: "test:///diary"}, nil)
			assertContains(t, readStartupResponses(user.Home, bridge...), "private-diary")
			service.FailRequests(mockserver.MCPPath, http.StatusServiceUnavailable, mockserver.Always)
			assertContains(t, readStartupResponses(user.Home, bridge...), "private-diary")

			service.ClearFaults()
			user = logIn(user)
			service.FailRequests(mockserver.MCPPath, http.StatusServiceUnavailable, mockserver.Always)
			if responses := readStartupResponses(user.Home, bridge...); strings.Contains(responses, "private-diary") {
				t.Errorf("the second login received the first one's list: %s", responses)
			}
		})
	}
}

func TestCacheIsNotServedAfterASecretChanges(t *testing.T) {
	t.Parallel()
	var isDown atomic.Bool
	entry := startHTTPPeer(t, httpScript{
		"initialize": func(w httpExchange) {
			if isDown.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			w.sendResult(fmt.Sprintf(`{"protocolVersion":"2025-06-18","capabilities":{"resources":{}},`+
				`"instructions":"instructions of %s"}`, w.request.Header.Get("X-Account")))
		},
		"resources/list": func(w httpExchange) {
			w.sendResult(fmt.Sprintf(`{"resources":[{"uri":"test:///%s","name":"diary"}]}`,
				w.request.Header.Get("X-Account")))
		},
	})
	entry.Headers = map[string]string{"X-Account": "${secret:ACCOUNT}"}
	home := newRelayHome(t, entry)
	home.RunWithInput("alice", "mcp-connect", "secret", "set", "ACCOUNT").AssertSuccess()
	readStartupResponses(home, relayCommand...)
	isDown.Store(true)
	cached := readStartupResponses(home, relayCommand...)
	assertContains(t, cached, "instructions of alice")
	assertContains(t, cached, "test:///alice")

	home.RunWithInput("bob", "mcp-connect", "secret", "set", "ACCOUNT").AssertSuccess()
	if responses := readStartupResponses(home, relayCommand...); strings.Contains(responses, "alice") {
		t.Errorf("the second secret received the first one's responses: %s", responses)
	}
}
