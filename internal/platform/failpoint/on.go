//go:build failpoints

package failpoint

import (
	"fmt"
	"os"
	"strings"
	"sync"
)

var (
	mu        sync.Mutex
	hitCounts = map[string]int{}
)

// MarkPoint marks a point, named by its parts, at which the process may be killed.
func MarkPoint(parts ...string) {
	mu.Lock()
	defer mu.Unlock()
	name := strings.Join(parts, "/")
	hitCounts[name]++
	point := fmt.Sprintf("%s#%d", name, hitCounts[name])

	if trace, err := os.OpenFile(os.Getenv(TraceVariable), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = fmt.Fprintln(trace, point)
		_ = trace.Close()
	}
	switch os.Getenv(KillVariable) {
	case "panic:" + point:
		panic("failpoint " + point)
	case point:
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		select {}
	}
}
