// Package terminal is the CLI's input and output: text layout, prompts, forms, hidden input and
// the progress meter. It knows no command. Text that it writes to a terminal is sanitized.
package terminal

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/term"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/wire"
	"mcp-connect/internal/platform/termtext"
)

// ErrOutputClosed means that the reader of stdout has exited, as head does.
var ErrOutputClosed = errors.New("stdout is closed")

// A Console is the standard streams. Its Print methods return no error: FlushOutput reports the
// first failed write.
type Console struct {
	Stdout *bufio.Writer

	IsStdinTerminal, IsStdoutTerminal, IsStderrTerminal bool
}

// NewConsole returns the console of this process.
func NewConsole() Console {
	isTerminal := func(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
	return Console{
		Stdout:           bufio.NewWriter(os.Stdout),
		IsStdinTerminal:  isTerminal(os.Stdin),
		IsStdoutTerminal: isTerminal(os.Stdout),
		IsStderrTerminal: isTerminal(os.Stderr),
	}
}

// IsInteractive reports whether the user can see a prompt and respond to it.
func (c Console) IsInteractive() bool { return c.IsStdinTerminal && c.IsStderrTerminal }

// UsesColor reports whether stdout may contain color escape sequences.
func (c Console) UsesColor() bool { return c.IsStdoutTerminal && os.Getenv("NO_COLOR") == "" }

// GetWidth returns the column count of stdout, which is very large if that is not a terminal.
func (Console) GetWidth() int { return getFileWidth(os.Stdout) }

func getFileWidth(file *os.File) int {
	const unlimitedWidth = 1 << 20
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return unlimitedWidth
}

// HasWriteFailed reports whether a write to stdout has failed. It does not flush.
func (c Console) HasWriteFailed() bool {
	_, err := c.Stdout.Write(nil) // a bufio.Writer keeps its first error
	return err != nil
}

// FlushOutput flushes stdout, and returns an error if any write to it has failed.
func (c Console) FlushOutput() error {
	err := c.Stdout.Flush()
	if errors.Is(err, syscall.EPIPE) {
		return ErrOutputClosed
	}
	if err != nil {
		return apperror.New(apperror.StateUnavailable, apperror.StageProcess, "cannot write the output: %v", err).
			WithAction("check the file or pipe that stdout is redirected to")
	}
	return nil
}

// PrintLine prints a line to stdout, and flushes it.
func (c Console) PrintLine(format string, args ...any) {
	fmt.Fprintln(c.Stdout, termtext.SanitizeText(fmt.Sprintf(format, args...)))
	_ = c.Stdout.Flush()
}

// PrintWrapped is PrintLine with word wrapping at the terminal's width.
func (c Console) PrintWrapped(format string, args ...any) {
	c.PrintLine("%s", WrapText("", "  ", fmt.Sprintf(format, args...), c.GetWidth()))
}

// PrintToStderr is PrintWrapped for stderr.
func (Console) PrintToStderr(format string, args ...any) {
	fmt.Fprintln(os.Stderr, WrapText("", "  ", fmt.Sprintf(format, args...), getFileWidth(os.Stderr)))
}

// PrintJSON prints value as one line of JSON. A wire.Raw is not encoded again.
func (c Console) PrintJSON(value any) {
	document, isRaw := value.(wire.Raw)
	if !isRaw {
		document = wire.MustMarshal(value)
	}
	if c.IsStdoutTerminal {
		document = wire.Raw(termtext.SanitizeJSON(string(document)))
	}
	_, _ = c.Stdout.Write(document)
	_ = c.Stdout.WriteByte('\n')
}

// PrintData prints a server's data: unchanged to a pipe or a file, and as PrintText to a terminal.
func (c Console) PrintData(data string) {
	if c.IsStdoutTerminal {
		c.PrintText(data)
		return
	}
	_, _ = c.Stdout.WriteString(data)
}

// PrintText prints a server's text with a final newline. It is sanitized only for a terminal.
func (c Console) PrintText(text string) {
	if c.IsStdoutTerminal {
		text = termtext.SanitizeText(text)
	}
	_, _ = c.Stdout.WriteString(text)
	if !strings.HasSuffix(text, "\n") {
		_ = c.Stdout.WriteByte('\n')
	}
}
