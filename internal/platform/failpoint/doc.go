// Package failpoint kills the process at named points, to test crash recovery. It does nothing
// unless built with the failpoints tag.
//
// With the tag, each point that a process reaches is appended to the file named by
// MCP_CONNECT_FAILPOINT_TRACE as a line NAME#N, where N is the process's hit count for NAME.
// Setting MCP_CONNECT_FAILPOINT to such a line kills the process at that point, without cleanup.
// With the prefix "panic:", the process panics instead.
package failpoint

// The environment variables that control a failpoints build.
const (
	KillVariable  = "MCP_CONNECT_FAILPOINT"
	TraceVariable = "MCP_CONNECT_FAILPOINT_TRACE"
)
