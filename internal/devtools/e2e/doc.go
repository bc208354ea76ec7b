// Package e2e tests the real binaries, as separate processes, against servers on
// loopback. It also runs the scenarios in testdata/script.
package e2e
