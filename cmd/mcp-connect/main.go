// Command mcp-connect connects AI agents to MCP servers and keeps them connected.
package main

import "mcp-connect/internal/cli"

func main() { cli.Main(nil) }
