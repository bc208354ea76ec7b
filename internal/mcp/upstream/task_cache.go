package upstream

import (
	"slices"
	"sync"
)

// maxCachedTaskCount bounds the state of tasks that a client creates and then abandons.
const maxCachedTaskCount = 1024

// A taskCache holds one value for each of the maxCachedTaskCount most recently used task IDs. Its zero
// value is an empty cache.
type taskCache[V any] struct {
	mu      sync.Mutex
	entries []taskCacheEntry[V] // least recently used first
}

type taskCacheEntry[V any] struct {
	taskID  string
	value   V
	release func() // called when the entry is removed or evicted
}

// findValue returns the value of taskID, or the zero value.
func (c *taskCache[V]) findValue(taskID string) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, exists := c.extractEntry(taskID)
	if exists {
		c.entries = append(c.entries, entry)
	}
	return entry.value
}

// getOrCreateValue returns the value of taskID. create and release run with the cache locked.
func (c *taskCache[V]) getOrCreateValue(taskID string, create func() (value V, release func())) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, exists := c.extractEntry(taskID)
	if !exists {
		entry.taskID = taskID
		entry.value, entry.release = create()
	}
	if len(c.entries) == maxCachedTaskCount {
		c.entries[0].release()
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	c.entries = append(c.entries, entry)
	return entry.value
}

func (c *taskCache[V]) removeValue(taskID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry, exists := c.extractEntry(taskID); exists {
		entry.release()
	}
}

// extractEntry removes the entry of taskID without releasing it. The caller holds c.mu.
func (c *taskCache[V]) extractEntry(taskID string) (entry taskCacheEntry[V], exists bool) {
	index := slices.IndexFunc(c.entries, func(e taskCacheEntry[V]) bool { return e.taskID == taskID })
	if index < 0 {
		return entry, false
	}
	entry = c.entries[index]
	c.entries = slices.Delete(c.entries, index, index+1)
	return entry, true
}
