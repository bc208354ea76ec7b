package terminal

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"mcp-connect/internal/platform/termtext"
)

// A Meter is a progress line on stderr, if that is a terminal. It is safe for concurrent use.
type Meter struct {
	mu        sync.Mutex
	isVisible bool
	drawnAt   time.Time // zero while the line is blank
}

// NewMeter returns a meter whose line is blank.
func (c Console) NewMeter() *Meter { return &Meter{isVisible: c.IsStderrTerminal} }

// ShowProgress draws a bar or, if total is 0, only completed and text.
func (m *Meter) ShowProgress(completed, total float64, text string) {
	const barWidth, redrawInterval = 20, 50 * time.Millisecond
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.isVisible || time.Since(m.drawnAt) < redrawInterval && completed != total {
		return
	}
	line := fmt.Sprintf("%.10g %s", completed, text)
	if total > 0 {
		filledWidth := int(barWidth * min(max(completed/total, 0), 1))
		bar := strings.Repeat("#", filledWidth) + strings.Repeat("-", barWidth-filledWidth)
		line = fmt.Sprintf("[%s] %.10g/%.10g %s", bar, completed, total, text)
	}
	m.drawnAt = time.Now()
	fmt.Fprintf(os.Stderr, "\r%s\x1b[K", termtext.TruncateToWidth(line, getFileWidth(os.Stderr)-1))
}

// ClearLine erases the meter. Call it before printing anything else.
func (m *Meter) ClearLine() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.drawnAt.IsZero() {
		m.drawnAt = time.Time{}
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

// suspendDrawing keeps the line blank until resumeDrawing is called.
func (m *Meter) suspendDrawing() (resumeDrawing func()) {
	wasVisible := m.swapVisibility(false)
	m.ClearLine()
	return func() { m.swapVisibility(wasVisible) }
}

func (m *Meter) swapVisibility(isVisible bool) (wasVisible bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	wasVisible = m.isVisible
	m.isVisible = isVisible
	return wasVisible
}
