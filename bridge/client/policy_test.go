package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"testing"

	"mcp-connect/bridge/client"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func TestBlockedCallIsNeverSent(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	path := writeConfig(t, `{"policy": {"blockedPatterns": ["*:echo"]}}`)
	conn := connectService(t, newClient(t, client.Options{
		Config: path,
		Policy: client.Policy{
			AllowedPatterns:     []string{"docs:{add,echo,fail}"},
			BlockedPatterns:     []string{"*:fail"},
			AutoApprovePatterns: []string{"*"},
		},
		Approve: func(context.Context, client.Question) (client.Answer, error) { return client.Always, nil },
	}), service)
	harness.AssertNoError(t, conn.Approve(t.Context(), client.Approval{Kind: client.KindTool, Pattern: "*"}))
	assertBlocked := func() {
		t.Helper()
		for _, name := range []string{"echo", "ECHO", "fail", "slow", `add","name":"echo`} {
			_, err := conn.CallTool(t.Context(), name, nil, client.Approved())
			assertError(t, err, client.ErrPermissionDenied)
		}
	}
	assertBlocked()
	harness.AssertNoError(t, os.Truncate(path, 0)) // as an editor does while it saves
	assertBlocked()
	harness.AssertNoError(t, os.Remove(path))
	assertBlocked()
	assertPrinted(t, service.CountRequests("tools/call"), "0")

	tools, err := conn.Tools(t.Context())
	harness.AssertNoError(t, err)
	assertPrinted(t, fmt.Sprint(len(tools), " ", tools[0].Name), "1 add")
}

func TestApprovals(t *testing.T) {
	t.Parallel()
	service := harness.StartMockServer(t, mockserver.Options{})
	opts := client.Options{Home: t.TempDir(), Policy: client.Policy{RequireApproval: true}}
	c := newClient(t, opts)
	conn, later := connectService(t, c, service), connectService(t, newClient(t, opts), service)
	echo := func(conn *client.Conn, text string, options ...client.CallOption) error {
		_, err := conn.CallTool(t.Context(), "echo", map[string]string{"text": text}, options...)
		return err
	}
	tool := client.Approval{Kind: client.KindTool, Pattern: "echo"}
	path := client.Approval{Kind: client.KindPath, Pattern: ".env"}

	harness.AssertNoError(t, echo(conn, "hi", client.Approved()))
	assertError(t, echo(conn, "hi"), client.ErrPermissionDenied)
	harness.AssertNoError(t, conn.Approve(t.Context(), tool))
	harness.AssertNoError(t, echo(later, "hi"))
	assertError(t, echo(conn, ".env", client.Approved()), client.ErrPermissionDenied)
	_, err := conn.CallTool(t.Context(), "echo", json.RawMessage(`{"text":".env","text":"hi"}`))
	assertError(t, err, client.ErrPermissionDenied)
	harness.AssertNoError(t, conn.Approve(t.Context(), path))
	harness.AssertNoError(t, echo(conn, ".env"))

	found, err := later.Revoke(t.Context(), tool)
	assertPrinted(t, fmt.Sprint(found, err), "true <nil>")
	assertError(t, echo(conn, "hi"), client.ErrPermissionDenied)
	remaining, err := conn.Approvals(t.Context())
	assertPrinted(t, fmt.Sprint(remaining, err), "[{path .env}] <nil>")
	for _, bad := range []client.Approval{{}, {Kind: "prompt", Pattern: "a"}, {Kind: client.KindTool, Pattern: "["}} {
		assertError(t, conn.Approve(t.Context(), bad), client.ErrConfigInvalid)
	}
	assertPrinted(t, service.CountToolCalls("echo"), "3")
}

func TestApprovalCallbackErrorDeniesTheCall(t *testing.T) {
	t.Parallel()
	service, callbackErr := harness.StartMockServer(t, mockserver.Options{}), errors.New("no dialog")
	var question client.Question
	conn := connectService(t, newClient(t, client.Options{
		Policy: client.Policy{RequireApproval: true},
		Approve: func(_ context.Context, q client.Question) (client.Answer, error) {
			question = q
			return client.Always, callbackErr
		},
	}), service)
	_, err := conn.CallTool(t.Context(), "echo", map[string]string{"text": "a/../.env"})
	assertError(t, err, client.ErrPermissionDenied)
	assertPrinted(t, errors.Is(err, callbackErr), "true")
	assertPrinted(t, fmt.Sprintf("%s %s %v", question.Server, question.Arguments, question.Needs),
		`docs {"text":"a/../.env"} [{tool echo} {path .env}]`)
	assertPrinted(t, service.CountRequests("tools/call"), "0")
}
