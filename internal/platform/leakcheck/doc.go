// Package leakcheck lets the stress tests find leaked goroutines in the real binary.
// It does nothing unless built with the stress tag.
package leakcheck

// DirectoryVariable names the directory in which WriteProfile creates its file.
const DirectoryVariable = "MCP_CONNECT_LEAK_DIRECTORY"
