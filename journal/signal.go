package journal

import (
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"time"

	"mcp-connect/internal/apperror/recovery"
	"mcp-connect/internal/platform/atomicfile"
	"mcp-connect/internal/platform/dirwatch"
	"mcp-connect/internal/platform/fileowner"
	"mcp-connect/internal/platform/retry"
)

const (
	signalPollInterval = 80 * time.Millisecond
	rereadInterval     = 3 * time.Second
	// signalTimeout limits how long the sender and the receiver of a signal wait for the journal
	// lock.
	signalTimeout = 40 * time.Millisecond
)

// SignalTopic notifies the watchers of topic in all processes. It stores a new random generation,
// then rewrites the topic's signal file. It writes that file even if the journal write fails, so
// watchers are usually notified despite an error.
func (j *Journal) SignalTopic(ctx context.Context, topic string) error {
	generation := rand.Text()
	stored := make(chan error, 1)
	go func() {
		defer recovery.RecoverPanic()
		stored <- j.runWrite(ctx, func(s *store) error { return putJSON(s.keyValues, hashName(topic), generation) })
	}()
	var err error
	select {
	case err = <-stored:
	case <-time.After(signalTimeout):
		_ = j.writeSignalFile(topic, generation) // retried below
		err = <-stored
	}
	if fileErr := j.writeSignalFile(topic, generation); fileErr != nil && err == nil {
		return j.newUnavailableError("notify other processes", fileErr)
	}
	return err
}

func (j *Journal) writeSignalFile(topic, generation string) error {
	path := j.getSignalPath(topic)
	if atomicfile.WriteWithoutSync(path, []byte(generation), 0o600) == nil {
		return nil
	}
	// On a full disk, even a failed in-place write changes the file's metadata, which watchers
	// compare.
	return fileowner.WriteFile(path, []byte(generation), 0o600)
}

func (j *Journal) getSignalPath(topic string) string { return j.getLockPath(topic) + ".signal" }

// WatchTopic returns a channel that receives within 250 ms of each later SignalTopic for topic,
// and is closed when ctx is done. Signals coalesce, and a notification may be spurious. If the
// sender is killed before it writes the signal file, the notification takes a few seconds.
// WatchTopic itself does not open the journal.
func (j *Journal) WatchTopic(ctx context.Context, topic string) <-chan struct{} {
	w := &topicWatcher{journal: j, topic: topic, signalPath: j.getSignalPath(topic)}
	w.signalInfo, _ = os.Stat(w.signalPath)
	// Take the initial generation from the signal file: an asynchronous first read of the journal
	// could follow a signal and miss it.
	generation, _ := os.ReadFile(w.signalPath)
	w.generation = string(generation)

	notifications := make(chan struct{}, 1)
	go w.watchSignals(ctx, notifications)
	return notifications
}

type topicWatcher struct {
	journal    *Journal
	topic      string
	signalPath string
	signalInfo fs.FileInfo // nil if the signal file does not exist
	generation string
}

func (w *topicWatcher) watchSignals(ctx context.Context, notifications chan<- struct{}) {
	defer recovery.RecoverPanic()
	defer close(notifications)
	fileEvents := make(chan struct{}, 1)
	rereads := time.Tick(rereadInterval)
	go w.watchSignalFile(ctx, fileEvents)
	for {
		var changed bool
		select {
		case <-ctx.Done():
			return
		case <-fileEvents:
			// A changed signal file is a signal regardless of the generation, whose write may have
			// failed.
			changed = w.refreshSignalInfo()
			if changed {
				w.refreshGeneration(ctx)
			}
		case <-rereads:
			changed = w.refreshGeneration(ctx)
		}
		if changed {
			notifyChannel(notifications)
		}
	}
}

// watchSignalFile notifies fileEvents whenever the signal file may have changed. It polls
// only while the directory cannot be watched, because polling dominates idle CPU use.
func (w *topicWatcher) watchSignalFile(ctx context.Context, fileEvents chan<- struct{}) {
	defer recovery.RecoverPanic()
	for retry.Sleep(ctx, signalPollInterval) {
		notifyChannel(fileEvents)
		_ = dirwatch.WatchDirectory(ctx, w.journal.lockDirectory, func() { notifyChannel(fileEvents) })
	}
}

func notifyChannel(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

func (w *topicWatcher) refreshSignalInfo() bool {
	old := w.signalInfo
	w.signalInfo, _ = os.Stat(w.signalPath)
	if old == nil || w.signalInfo == nil {
		return old != w.signalInfo
	}
	return !os.SameFile(old, w.signalInfo) || !old.ModTime().Equal(w.signalInfo.ModTime()) ||
		old.Size() != w.signalInfo.Size()
}

func (w *topicWatcher) refreshGeneration(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, signalTimeout)
	defer cancel()
	generation, err := w.journal.runRead(ctx, func(s *store) (string, error) {
		return getJSON[string](s.keyValues, hashName(w.topic))
	})
	if err != nil || generation == w.generation {
		return false
	}
	w.generation = generation
	return true
}
