module example.com/outside

go 1.27.0

require mcp-connect v0.0.0

replace mcp-connect => ../../../..
