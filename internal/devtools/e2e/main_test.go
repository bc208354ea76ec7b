package e2e

import (
	"flag"
	"log"
	"runtime"
	"strconv"
	"testing"
)

// testsPerCPU exceeds the default of 1 because many tests block on a timeout, a backoff or a grace period.
const testsPerCPU = 3

func TestMain(m *testing.M) {
	// Run parses the command line later, so an explicit -parallel takes precedence.
	if err := flag.Set("test.parallel", strconv.Itoa(testsPerCPU*runtime.GOMAXPROCS(0))); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
