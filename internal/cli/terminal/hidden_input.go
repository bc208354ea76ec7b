package terminal

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"mcp-connect/internal/apperror"
)

const (
	maxSecretBytes = 1 << 20
	// pasteTimeout is how long after a line break more input belongs to the same paste.
	pasteTimeout = 150 * time.Millisecond

	enableBracketedPaste, disableBracketedPaste = "\x1b[?2004h", "\x1b[?2004l"
	pasteStart, pasteEnd                        = "\x1b[200~", "\x1b[201~"

	keyInterrupt, keyEndOfFile, keyEraseLine = 0x03, 0x04, 0x15
	keyBackspace, keyDelete                  = 0x08, 0x7f
)

// ReadSecret reads a value from a hidden prompt, or else from stdin.
func (c Console) ReadSecret(ctx context.Context, prompt string) (string, error) {
	var text string
	var err error
	if c.IsStdinTerminal {
		text, err = c.readHiddenInput(ctx, prompt)
	} else {
		text, err = readPipedInput(ctx)
	}
	value := strings.TrimSpace(text)
	switch {
	case apperror.GetCode(err) == apperror.Cancelled:
		return "", err
	case len(text) > maxSecretBytes:
		return "", apperror.NewInvalidInput("the value is over the limit of 1 MiB").WithAction("check what is piped in")
	case err != nil || value == "":
		return "", apperror.NewInvalidInput("no value was given").
			WithAction("type it at the prompt, or pipe it to stdin")
	}
	return value, nil
}

func readPipedInput(ctx context.Context) (string, error) {
	text, err := ReadText(ctx, "-", maxSecretBytes+1)
	return string(text), err
}

// readHiddenInput reads up to the Enter key without echo. It uses raw mode, because
// canonical mode truncates a long line and leaves a paste's other lines to the shell.
func (c Console) readHiddenInput(ctx context.Context, prompt string) (string, error) {
	stdin := int(os.Stdin.Fd())
	state, err := term.MakeRaw(stdin)
	if err != nil {
		return "", err
	}
	defer fmt.Fprintln(os.Stderr)
	defer func() { _ = term.Restore(stdin, state) }()
	if name := os.Getenv("TERM"); c.IsStderrTerminal && name != "" && name != "dumb" {
		fmt.Fprint(os.Stderr, enableBracketedPaste)
		defer fmt.Fprint(os.Stderr, disableBracketedPaste)
	}
	fmt.Fprint(os.Stderr, prompt, " (hidden): ")

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	chunks := readChunks(ctx, os.Stdin)
	var input hiddenInput
	for {
		var submitted <-chan time.Time
		if input.isComplete {
			submitted = time.After(pasteTimeout)
		}
		select {
		case chunk, isOpen := <-chunks:
			if !isOpen {
				return "", io.ErrUnexpectedEOF
			}
			input.addKeys(chunk)
		case <-submitted:
			return string(input.text), nil
		case <-ctx.Done():
			return "", apperror.FromError(ctx.Err())
		}
		if input.isInterrupted {
			return "", raiseInterrupt(ctx)
		}
	}
}

// raiseInterrupt sends the signal that raw mode keeps the terminal from sending.
func raiseInterrupt(ctx context.Context) error {
	self, err := os.FindProcess(os.Getpid())
	if err == nil {
		err = self.Signal(os.Interrupt) // not supported on Windows
	}
	if err == nil {
		<-ctx.Done()
	}
	return apperror.FromError(context.Canceled)
}

// readChunks returns what r delivers, on a channel that is closed at the end of input.
func readChunks(ctx context.Context, r io.Reader) <-chan []byte {
	chunks := make(chan []byte)
	go func() {
		defer close(chunks)
		for {
			buffer := make([]byte, 4096)
			length, err := r.Read(buffer)
			if err != nil {
				return
			}
			select {
			case chunks <- buffer[:length]:
			case <-ctx.Done():
				return
			}
		}
	}()
	return chunks
}

// hiddenInput is the line editor of a hidden prompt.
type hiddenInput struct {
	text        []byte
	previousKey byte
	isPasting   bool
	// isComplete is true if the last key ended the input, and was not part of a paste.
	isComplete    bool
	isInterrupted bool
}

func (in *hiddenInput) addKeys(keys []byte) {
	for _, key := range keys {
		in.isComplete = !in.isPasting && (key == '\r' || key == '\n' || key == keyEndOfFile)
		switch key {
		case keyInterrupt:
			in.isInterrupted = true
		case keyEndOfFile:
		case keyEraseLine:
			in.text = nil
		case keyBackspace, keyDelete:
			_, size := utf8.DecodeLastRune(in.text)
			in.text = in.text[:len(in.text)-size]
		case '\r', '\n':
			if key == '\r' || in.previousKey != '\r' {
				in.text = append(in.text, '\n')
			}
		default:
			in.text = append(in.text, key)
			in.consumePasteMarker()
		}
		in.previousKey = key
	}
}

func (in *hiddenInput) consumePasteMarker() {
	start := max(len(in.text)-len(pasteStart), 0)
	if marker := string(in.text[start:]); marker == pasteStart || marker == pasteEnd {
		in.text, in.isPasting = in.text[:start], marker == pasteStart
	}
}
