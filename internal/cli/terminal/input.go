package terminal

import (
	"context"
	"io"
	"os"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/apperror/recovery"
)

// ReadText reads at most limit bytes of the file at path, or of stdin if path is "-", and decodes
// them by their byte-order mark. It returns when ctx ends, even if the open or the read still blocks.
func ReadText(ctx context.Context, path string, limit int64) ([]byte, error) {
	restoreMode := SaveMode()
	defer restoreMode()
	var text []byte
	done := make(chan error, 1)
	go func() {
		defer recovery.RecoverPanic()
		var err error
		text, err = readDecodedFile(path, limit)
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return nil, apperror.FromError(ctx.Err())
	}
}

func readDecodedFile(path string, limit int64) (text []byte, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	return io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit))
}

// SaveMode returns a function that restores the current mode of stdin's terminal, if it has one.
// An interrupted hidden prompt would otherwise leave echo disabled.
func SaveMode() (restoreMode func()) {
	mode, err := term.GetState(int(os.Stdin.Fd()))
	return func() {
		if err == nil {
			_ = term.Restore(int(os.Stdin.Fd()), mode)
		}
	}
}
