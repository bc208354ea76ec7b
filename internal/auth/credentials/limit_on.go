//go:build failpoints

package credentials

import (
	"os"
	"strconv"
)

// getEntryLimitOverride lets a test give a real keyring the entry limit of another OS.
func getEntryLimitOverride() int {
	limit, _ := strconv.Atoi(os.Getenv("MCP_CONNECT_KEYRING_LIMIT"))
	return limit
}
