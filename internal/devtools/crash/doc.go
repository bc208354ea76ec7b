// Package crash contains only tests, behind the crash build tag. They kill a real process at every
// failpoint of every flow, and assert that rerunning the command, with or without `journal resume` before
// it, produces the state of a clean run. That verifies the order of the writes, not their durability.
//
// To cover a command, register a scenario in a separate file; logout_test.go is a short example. The
// failpoints are found by tracing a clean run. To run one case:
//
//	go test -tags crash ./internal/devtools/crash -run 'Sweep/logout/revoked.before-effect'
package crash
