package statuslog

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"mcp-connect/internal/platform/filelock"
	"mcp-connect/internal/platform/fileowner"
)

const (
	maxFileSize = 512 << 10
	lockTimeout = 200 * time.Millisecond
)

// appendLine appends line to the file at path, after rotating a full file to path.1. Only rotation
// requires the lock: a second, concurrent rotation would replace the backup with a nearly empty
// file. A lock timeout therefore drops line only if the file is full.
func appendLine(path string, line []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	unlock, lockErr := filelock.Lock(ctx, path+".lock")
	if lockErr == nil {
		defer unlock()
	}
	if info, err := os.Stat(path); err == nil && info.Size()+int64(len(line)) > maxFileSize {
		if lockErr != nil {
			return lockErr
		}
		if err := os.Rename(path, path+".1"); err != nil {
			return err
		}
	}
	file, err := openLogFile(path)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

func openLogFile(path string) (*os.File, error) {
	if err := fileowner.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return fileowner.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
}
