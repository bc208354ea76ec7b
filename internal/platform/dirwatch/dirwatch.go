// Package dirwatch reports changes to the files in a directory. All callers share one
// fsnotify watcher, because Linux commonly limits a user to 128 inotify instances.
package dirwatch

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/fsnotify/fsnotify"
)

var (
	// mu guards watcher and watchCounts. dispatchEvents must not acquire it, because a
	// method of watcher can block until a pending event has been received.
	mu          sync.Mutex
	watcher     *fsnotify.Watcher // nil while there is no subscriber
	watchCounts map[string]int    // the number of subscribers of each directory

	subscribers sync.Map // the set of chan struct{} that dispatchEvents notifies
)

// WatchDirectory calls onChange once the watch is established, and after each later change
// in directory. Calls coalesce and may be spurious. It returns nil when ctx is done, or an
// error if directory does not exist, is removed, or cannot be watched.
func WatchDirectory(ctx context.Context, directory string, onChange func()) error {
	directory = filepath.Clean(directory)
	events := make(chan struct{}, 1)
	sharedWatcher, err := addSubscriber(directory, events)
	if err != nil {
		return err
	}
	defer removeSubscriber(directory, events)
	for {
		// Adding the directory after each event restores the watch if it has been replaced.
		if err := sharedWatcher.Add(directory); err != nil {
			return err
		}
		onChange()
		select {
		case <-events:
		case <-ctx.Done():
			return nil
		}
	}
}

// addSubscriber returns the shared watcher, which stays open until removeSubscriber.
func addSubscriber(directory string, events chan struct{}) (*fsnotify.Watcher, error) {
	// Callers poll for a missing directory, which must not create a watcher each time.
	if _, err := os.Stat(directory); err != nil {
		return nil, err
	}
	mu.Lock()
	defer mu.Unlock()
	if watcher == nil {
		created, err := fsnotify.NewWatcher()
		if err != nil {
			return nil, err
		}
		watcher = created
		watchCounts = map[string]int{}
		go dispatchEvents(created)
	}
	watchCounts[directory]++
	subscribers.Store(events, nil)
	return watcher, nil
}

func removeSubscriber(directory string, events chan struct{}) {
	mu.Lock()
	defer mu.Unlock()
	subscribers.Delete(events)
	watchCounts[directory]--
	if watchCounts[directory] == 0 {
		delete(watchCounts, directory)
		_ = watcher.Remove(directory) // fails if the directory has been removed
	}
	if len(watchCounts) == 0 {
		_ = watcher.Close()
		watcher = nil
	}
}

// dispatchEvents notifies every subscriber of every event, until source is closed. It
// treats an error as an event, because a queue overflow means that events were dropped.
func dispatchEvents(source *fsnotify.Watcher) {
	for {
		var isOpen bool
		select {
		case _, isOpen = <-source.Events:
		case _, isOpen = <-source.Errors:
		}
		if !isOpen {
			return
		}
		for events := range subscribers.Range {
			select {
			case events.(chan struct{}) <- struct{}{}:
			default:
			}
		}
	}
}
