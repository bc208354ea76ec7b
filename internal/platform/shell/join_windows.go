package shell

import "golang.org/x/sys/windows"

// JoinArguments quotes and joins args for this system's shell.
func JoinArguments(args ...string) string { return windows.ComposeCommandLine(args) }
