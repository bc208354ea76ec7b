package harness

import (
	"slices"

	"mcp-connect/internal/devtools/mockserver"
)

// StartMockServer runs the mock server until the test ends.
func StartMockServer(t T, opts mockserver.Options) *mockserver.Service {
	t.Helper()
	service, err := mockserver.Start(opts)
	AssertNoError(t, err)
	t.Cleanup(service.Stop)
	return service
}

// BuildShiliuCommand returns a command line that points the preset at the mock server.
func BuildShiliuCommand(service *mockserver.Service, args ...string) []string {
	return slices.Concat([]string{"shiliu"}, args,
		[]string{"--url", service.GetURL(), "--auth-url", service.GetAuthURL(), "--allow-localhost"})
}

// LogInToShiliu starts a login of the preset with the given flags, approves it, and runs the printed poll
// command until it succeeds.
func (h *Home) LogInToShiliu(service *mockserver.Service, flags ...string) {
	h.t.Helper()
	login := h.RunCommand(append(BuildShiliuCommand(service, "login", "--no-wait", "--json"), flags...)...).
		AssertSuccess().ParseStdout()
	AssertNoError(h.t, service.ApproveLogin(login.GetString("user_code")))
	poll := h.SplitCommandLine(login.GetString("poll_command"))
	WaitUntil(h.t, "the login to succeed", func() bool {
		return h.RunCommand(poll...).AssertSuccess().ParseStdout().GetString("status") == "success"
	})
}
