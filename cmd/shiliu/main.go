// Command shiliu is mcp-connect, pinned to the Shiliu preset.
package main

import (
	"mcp-connect/internal/auth/shiliu"
	"mcp-connect/internal/cli"
)

func main() { cli.Main(shiliu.Preset) }
