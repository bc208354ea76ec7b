package config

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcp-connect/internal/apperror"
)

const maxFileSize = 64 << 20

// LoadFile reads the config file at the absolute path. It returns an empty config if the file is empty,
// contains only comments, or is missing while mustExist is false.
func LoadFile(path string, mustExist bool) (*File, error) {
	data, err := readFile(path)
	if err != nil && (mustExist || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	return parseFile(path, data)
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, newReadError(path, err)
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err == nil && info.Size() > maxFileSize {
		return nil, newSizeLimitError(path)
	}
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1)) // a pipe has no size
	switch {
	case err != nil:
		return nil, newReadError(path, err)
	case len(data) > maxFileSize:
		return nil, newSizeLimitError(path)
	}
	return data, nil
}

func parseFile(path string, data []byte) (*File, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, newReadError(path, err)
	}
	f, err := decodeFile(text)
	if err != nil {
		return nil, apperror.NewInvalidInput("cannot load %s: %v", path, err).WithAction("correct the file")
	}
	f.Path = path
	return f, nil
}

func newReadError(path string, err error) *apperror.Error {
	return apperror.NewInvalidInput("cannot read %s: %v", path, cmp.Or(errors.Unwrap(err), err)).
		WithAction("check the path and its permissions").WithCause(err)
}

func newSizeLimitError(path string) *apperror.Error {
	return apperror.NewInvalidInput("cannot read %s: a config file is limited to %d MiB", path, maxFileSize>>20).
		WithAction("check that this is the right file")
}
