package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"mcp-connect/bridge/client"
	"mcp-connect/internal/devtools/mockserver"
)

// startExample creates a temporary home directory and starts a mock server.
func startExample() (home, url string, cleanUp func()) {
	home, err := os.MkdirTemp("", "example")
	exitOnError(err)
	service, err := mockserver.Start(mockserver.Options{})
	exitOnError(err)
	return home, service.GetURL(), func() {
		service.Stop()
		os.RemoveAll(home)
	}
}

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	home, url, cleanUp := startExample()
	defer cleanUp()
	ctx := context.Background()

	c, err := client.New(client.Options{Home: home})
	exitOnError(err)
	defer c.Close()
	conn, err := c.Connect(ctx, url) // or a configured name
	exitOnError(err)

	result, err := conn.CallTool(ctx, "add", map[string]int{"a": 2, "b": 3})
	exitOnError(err)
	fmt.Println(conn.Info().Server.Name, "says", result.Text())
	// Output: test-service says 5
}

func ExamplePolicy() {
	home, url, cleanUp := startExample()
	defer cleanUp()
	ctx := context.Background()

	c, err := client.New(client.Options{
		Home:   home,
		Policy: client.Policy{RequireApproval: true, BlockedPatterns: []string{"*:echo"}},
		Approve: func(_ context.Context, q client.Question) (client.Answer, error) {
			fmt.Println("asked about", q.Target)
			return client.Always, nil
		},
	})
	exitOnError(err)
	defer c.Close()
	conn, err := c.ConnectTo(ctx, client.Server{Name: "docs", URL: url})
	exitOnError(err)

	for range 2 {
		_, err = conn.CallTool(ctx, "get_account_balance", nil)
		exitOnError(err)
	}
	_, err = conn.CallTool(ctx, "echo", map[string]string{"text": "hi"})
	fmt.Println(errors.Is(err, client.ErrPermissionDenied))
	// Output:
	// asked about get_account_balance
	// true
}

func ExampleError() {
	home, url, cleanUp := startExample()
	defer cleanUp()
	ctx := context.Background()

	c, err := client.New(client.Options{Home: home})
	exitOnError(err)
	defer c.Close()
	conn, err := c.Connect(ctx, url)
	exitOnError(err)

	_, err = conn.CallTool(ctx, "fail", nil)
	if failure, ok := errors.AsType[*client.Error](err); ok {
		fmt.Println(failure.Code)
		fmt.Println(failure.Message)
	}
	// Output:
	// TOOL_EXECUTION_FAILED
	// the tool fail failed: this tool always fails
}

func ExampleClient_Audit() {
	home, url, cleanUp := startExample()
	defer cleanUp()
	ctx := context.Background()

	printEvent := func(e client.Event) { fmt.Println("event:", e.Server, e.Kind) }
	c, err := client.New(client.Options{Home: home, OnEvent: printEvent})
	exitOnError(err)
	defer c.Close()
	conn, err := c.ConnectTo(ctx, client.Server{Name: "docs", URL: url})
	exitOnError(err)
	_, err = conn.CallTool(ctx, "echo", map[string]string{"text": "private"})
	exitOnError(err)

	records, err := c.Audit(ctx, client.AuditFilter{Limit: 1})
	exitOnError(err)
	fmt.Println("audit:", records[0].Name, records[0].Arguments, records[0].Outcome)
	// Output:
	// event: docs connected
	// event: docs tool_called
	// audit: echo [text] ok
	// event: docs disconnected
}
