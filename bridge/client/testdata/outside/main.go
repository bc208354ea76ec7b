// Outside uses the client as another module would: it calls add on the server that
// its argument names, and prints what happens.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"mcp-connect/bridge/client"
)

func main() {
	c, err := client.New(client.Options{
		Policy:  client.Policy{RequireApproval: true},
		Approve: func(context.Context, client.Question) (client.Answer, error) { return client.Once, nil },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	if failure, ok := errors.AsType[*client.Error](add(context.Background(), c, os.Args[1])); ok {
		fmt.Println(failure.Code, failure.Action)
	}
}

func add(ctx context.Context, c *client.Client, server string) error {
	conn, err := c.Connect(ctx, server)
	if err != nil {
		return err
	}
	sum, err := conn.CallTool(ctx, "add", map[string]int{"a": 2, "b": 3})
	if err == nil {
		fmt.Println(sum.Text(), c.Servers()[0].LoggedIn)
	}
	return err
}
