package dirwatch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
)

func receiveValue[T any](t *testing.T, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-time.After(30 * time.Second):
		t.Fatal("timed out waiting for a notification")
	}
	return value
}

// startWatch returns once the watch is established. stop waits for WatchDirectory to return.
func startWatch(t *testing.T, directory string) (changes <-chan struct{}, stop func() error) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	notifications := make(chan struct{}, 100)
	result := make(chan error, 1)
	go func() { result <- WatchDirectory(ctx, directory, func() { notifications <- struct{}{} }) }()
	receiveValue(t, notifications)
	return notifications, sync.OnceValue(func() error {
		cancel()
		return receiveValue(t, result)
	})
}

func getWatcher() *fsnotify.Watcher {
	mu.Lock()
	defer mu.Unlock()
	return watcher
}

// Not parallel: it inspects the process's watcher.
func TestSubscribersShareOneWatcherUntilTheLastStops(t *testing.T) {
	directory := t.TempDir()
	_, stopFirst := startWatch(t, directory)
	firstWatcher := getWatcher()
	changes, stopSecond := startWatch(t, directory)
	if err := stopFirst(); err != nil {
		t.Fatal(err)
	}
	if getWatcher() != firstWatcher {
		t.Error("the second subscriber does not use the first subscriber's watcher")
	}
	if err := os.WriteFile(filepath.Join(directory, "file"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	receiveValue(t, changes)
	if err := stopSecond(); err != nil {
		t.Fatal(err)
	}
	if err := firstWatcher.Add(directory); !errors.Is(err, fsnotify.ErrClosed) {
		t.Errorf("Add without subscribers returned %v, expected fsnotify.ErrClosed", err)
	}
}

func TestWatchDirectoryFailsWhenDirectoryIsRemoved(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	result := make(chan error, 1)
	go func() { result <- WatchDirectory(t.Context(), directory, func() { _ = os.Remove(directory) }) }()
	if err := receiveValue(t, result); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("WatchDirectory returned %v, expected fs.ErrNotExist", err)
	}
}
