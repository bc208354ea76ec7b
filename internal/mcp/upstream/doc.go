// Package upstream is the connection to one MCP server, shared by the bridge,
// the CLI, the Go client and the probes.
//
// A [Conn] connects on first use and reconnects after a disconnection. It detects the server's
// transport and protocol version, and translates requests between legacy and modern versions. A
// request that may have been executed is never resent.
//
// The SDK's transports are not used. In each of them, one malformed line, oversized message or
// plain HTTP error ends the connection and all its calls. They do not report whether a failed
// request was sent, they drop unknown envelope members, and a raw relay over them has no GET stream
// and no version header.
package upstream
