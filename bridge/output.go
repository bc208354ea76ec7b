package bridge

import (
	"bufio"
	"context"
	"io"
	"sync"
	"sync/atomic"

	"mcp-connect/internal/mcp/wire"
)

// maxBacklogBytes is how much unwritten output stops the reading from both the agent and the server.
const maxBacklogBytes = 8 << 20

// An output writes whole lines to the agent.
type output struct {
	ctx          context.Context
	onWriteError func()

	mu     sync.Mutex
	writer *bufio.Writer

	backlogBytes atomic.Int64 // of the messages that are not written yet
	hasCapacity  *sync.Cond
}

func newOutput(ctx context.Context, w io.Writer, onWriteError func()) *output {
	o := &output{
		ctx:          ctx,
		onWriteError: onWriteError,
		writer:       bufio.NewWriterSize(w, 32<<10),
		hasCapacity:  sync.NewCond(new(sync.Mutex)),
	}
	context.AfterFunc(ctx, o.wakeReaders)
	return o
}

// sendMessage writes message. It ignores nil, which stands for the response to a cancelled request.
func (o *output) sendMessage(message *wire.Message) {
	if message != nil {
		o.writeLine(message.EstimateSize(), func() { message.EncodeTo(o.writer) })
	}
}

func (o *output) writeLine(size int, encode func()) {
	o.backlogBytes.Add(int64(size))
	o.mu.Lock()
	defer o.mu.Unlock()
	encode()
	err := o.writer.WriteByte('\n')
	remainingBytes := o.backlogBytes.Add(-int64(size))
	if remainingBytes == 0 { // otherwise the next writer flushes both lines
		err = o.writer.Flush()
	}
	if err != nil {
		o.onWriteError()
	}
	if remainingBytes+int64(size) > maxBacklogBytes {
		o.wakeReaders()
	}
}

// waitForCapacity blocks while the backlog exceeds maxBacklogBytes.
func (o *output) waitForCapacity() {
	if o.backlogBytes.Load() <= maxBacklogBytes {
		return
	}
	o.hasCapacity.L.Lock()
	defer o.hasCapacity.L.Unlock()
	for o.backlogBytes.Load() > maxBacklogBytes && o.ctx.Err() == nil {
		o.hasCapacity.Wait()
	}
}

func (o *output) wakeReaders() {
	o.hasCapacity.L.Lock()
	defer o.hasCapacity.L.Unlock()
	o.hasCapacity.Broadcast()
}

// newBatchSender returns a sendMessage that collects the responses to batch into one array.
func (o *output) newBatchSender(batch []*wire.Message) func(*wire.Message) {
	var (
		mu             sync.Mutex
		remainingCount int
		responses      []wire.Raw
	)
	for _, message := range batch {
		if message.IsRequest() {
			remainingCount++
		}
	}
	return func(response *wire.Message) {
		mu.Lock()
		defer mu.Unlock()
		if response != nil {
			responses = append(responses, response.EncodeLine())
		}
		remainingCount--
		if remainingCount == 0 && len(responses) > 0 {
			array := wire.EncodeArray(responses)
			o.writeLine(len(array), func() { _, _ = o.writer.Write(array) }) // writeLine detects the error
		}
	}
}
