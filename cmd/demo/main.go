// Command demo shows mcp-connect at work against a local mock server.
// Run it from a checkout: go run ./cmd/demo
package main

import (
	"fmt"
	"os"

	"mcp-connect/internal/devtools/demo"
)

func main() {
	if err := demo.Run(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "the demo failed:", err)
		os.Exit(1)
	}
}
