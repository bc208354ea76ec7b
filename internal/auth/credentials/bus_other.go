//go:build !linux

package credentials

// The keyrings of macOS and Windows need no session bus.

func getCurrentBus() string { return "" }

func findBus(string) error { return nil }
