package recovery

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

const maxFrames = 64

// A Stack lists a goroutine's frames, innermost first, as "function (file.go:line)".
// It holds no argument, value or build path, so it is safe to print.
type Stack []string

// CaptureStack returns the stack of its caller, without the innermost skip frames and the frames
// of the runtime.
func CaptureStack(skip int) Stack {
	counters := make([]uintptr, maxFrames)
	count := runtime.Callers(skip+2, counters) // 2 skips Callers and CaptureStack
	frames := runtime.CallersFrames(counters[:count])
	var stack Stack
	for hasMore := count > 0; hasMore; {
		var frame runtime.Frame
		frame, hasMore = frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") {
			stack = append(stack, fmt.Sprintf("%s (%s:%d)", frame.Function, path.Base(frame.File), frame.Line))
		}
	}
	return stack
}
