package credentials

import "runtime"

// getEntryLimit returns the maximum size of a keyring entry in bytes, or 0 if it is unlimited.
func getEntryLimit() int {
	if limit := getEntryLimitOverride(); limit > 0 {
		return limit
	}
	switch runtime.GOOS {
	case "windows":
		return 2560
	case "darwin":
		// The library's command line, of at most 4,095 bytes, holds the entry in
		// base64 and the account name.
		return 2048
	}
	return 0
}
