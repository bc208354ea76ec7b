package bridge

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"mcp-connect/internal/apperror/recovery"
)

const (
	// maxInFlight bounds the agent's messages that are handled at the same time.
	maxInFlight = 4096
	// maxQueuedBytes bounds the messages that wait for a worker.
	maxQueuedBytes = 16 << 20
	// queueOverheadBytes approximates the memory of a queued message beyond its own size.
	queueOverheadBytes = 512
)

// A workerPool runs at most maxInFlight handlers and queues the others in order.
// The queue keeps the reader running, so it can read the cancellations and responses
// that the running handlers wait for.
type workerPool struct {
	workers       sync.WaitGroup
	queueCapacity *semaphore.Weighted

	mu          sync.Mutex
	workerCount int
	queue       []func()
}

func newWorkerPool() *workerPool {
	return &workerPool{queueCapacity: semaphore.NewWeighted(maxQueuedBytes)}
}

// submitHandler runs or queues the handler of a message of messageSize bytes. It
// blocks while the queue is full, and discards the handler if ctx ends first.
func (p *workerPool) submitHandler(ctx context.Context, messageSize int, handle func()) {
	weight := int64(min(messageSize+queueOverheadBytes, maxQueuedBytes))
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.workerCount == maxInFlight {
		p.mu.Unlock()
		err := p.queueCapacity.Acquire(ctx, weight)
		p.mu.Lock()
		if err != nil {
			return
		}
		if p.workerCount == maxInFlight {
			p.queue = append(p.queue, func() {
				p.queueCapacity.Release(weight)
				handle()
			})
			return
		}
		p.queueCapacity.Release(weight) // a worker has exited, so the queue is empty
	}
	p.workerCount++
	p.workers.Go(func() {
		defer recovery.RecoverPanic()
		growStack()
		for next := handle; next != nil; next = p.dequeueHandler() {
			next()
		}
	})
}

// dequeueHandler returns the oldest queued handler. If there is none it returns nil,
// and the calling worker must exit.
func (p *workerPool) dequeueHandler() func() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.queue) == 0 {
		p.workerCount--
		return nil
	}
	handle := p.queue[0]
	p.queue[0] = nil
	p.queue = p.queue[1:]
	return handle
}

// waitForHandlers returns once every submitted handler has returned.
func (p *workerPool) waitForHandlers() { p.workers.Wait() }

// growStack gives a new goroutine the stack that a call will need. Growing it now is
// nearly free; deep in the call it would be copied twice, a twentieth of the call's cost.
//
//go:noinline
func growStack() {
	var padding [10 << 10]byte
	runtime.KeepAlive(&padding)
}
