//go:build !failpoints

package credentials

func getEntryLimitOverride() int { return 0 }
