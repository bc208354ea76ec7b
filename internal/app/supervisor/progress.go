package supervisor

import (
	"crypto/rand"
	"sync"

	"mcp-connect/internal/mcp/wire"
)

const progressTokenKey = "progressToken"

// progressTokens keeps the progress tokens of the requests in flight unique, so that progress
// reaches only its own caller. A token is replaced only if it is already in use, because a task
// keeps its token after the response.
type progressTokens struct {
	mu    sync.Mutex
	inUse map[string]struct{}
}

// A progressToken is the token of one request. The zero value is that of a request without one.
type progressToken struct {
	sent     wire.Raw
	original wire.Raw // nil unless it was replaced
}

// reserveToken returns request with a token that no other request in flight has. requested is the
// token that request contains, or nil.
func (p *progressTokens) reserveToken(request *wire.Message, requested wire.Raw) (*wire.Message, progressToken) {
	token := progressToken{sent: requested}
	if token.sent == nil {
		return request, token
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, isInUse := p.inUse[string(token.sent)]; isInUse {
		token = progressToken{sent: wire.EncodeString(rand.Text()), original: token.sent}
		request = request.WithMeta(request.GetMeta().With(progressTokenKey, token.sent))
	}
	if p.inUse == nil {
		p.inUse = map[string]struct{}{}
	}
	p.inUse[string(token.sent)] = struct{}{}
	return request, token
}

func (p *progressTokens) releaseToken(token progressToken) {
	if token.sent == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.inUse, string(token.sent))
}

// restoreToken returns notification with the token that the caller chose.
func (t progressToken) restoreToken(notification *wire.Message) *wire.Message {
	if t.original == nil || notification.Method != wire.Progress {
		return notification
	}
	return notification.WithParams(notification.Params.With(progressTokenKey, t.original))
}
