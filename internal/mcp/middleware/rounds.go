package middleware

import (
	"crypto/sha256"
	"slices"
	"sync"

	"mcp-connect/internal/mcp/wire"
)

const maxExpectedRetries = 64

// approvedRounds lets an approved call that returned input_required be retried once with its input
// responses, without a second prompt.
type approvedRounds struct {
	mu              sync.Mutex
	expectedRetries []retryKey
}

// A retryKey is the digest of a call and of the requestState that the server returned for it.
type retryKey [sha256.Size]byte

func newRetryKey(request *wire.Message, requestState wire.Raw) retryKey {
	target, _ := request.GetTarget()
	return sha256.Sum256(wire.EncodeArray([]wire.Raw{
		wire.EncodeString(request.Method),
		wire.EncodeString(target),
		request.Params.Get("arguments"),
		wire.EncodeString(wire.DecodeString(requestState)),
	}))
}

// expectRetry approves the retry of request, if response asks for input.
func (r *approvedRounds) expectRetry(request, response *wire.Message) {
	if response.Result.GetString("resultType") != wire.InputRequired {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expectedRetries = r.expectedRetries[max(0, len(r.expectedRetries)-maxExpectedRetries):]
	r.expectedRetries = append(r.expectedRetries, newRetryKey(request, response.Result.Get("requestState")))
}

// consumeRetry reports whether request is an approved retry, and removes that approval.
func (r *approvedRounds) consumeRetry(request *wire.Message) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.expectedRetries) == 0 {
		return false
	}
	index := slices.Index(r.expectedRetries, newRetryKey(request, request.Params.Get("requestState")))
	if index >= 0 {
		r.expectedRetries = slices.Delete(r.expectedRetries, index, index+1)
	}
	return index >= 0
}
