package bridge

import (
	"hash/maphash"
	"slices"
	"sync"

	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/wire"
)

// serveList responds with the whole list as one page, so that no agent has to follow the server's
// cursors.
func (r *request) serveList(list wire.List) {
	b := r.bridge
	listRequest := mcp.ListRequest{List: list, IsRelayed: true, Params: r.Params}
	if !listRequest.HasCursor() {
		listRequest.Params = r.Params.Without("cursor") // a strict server rejects null
	}
	listing, err := b.server.ListItems(r.ctx, &r.caller, listRequest)
	r.caller.ReleaseTurn()
	switch {
	case err != nil && listRequest.HasCursor():
		r.finishRequest(r.newFailureResponse(err))
	case err != nil:
		// The agent must be notified when the list becomes available.
		b.sentLists.recordItems(list, b.listCachedItems(list))
		r.finishRequest(r.newFailureResponse(err))
		b.notifyIfListChanged(list)
	case listing.FirstResponse != nil && listing.FirstResponse.Error != nil:
		r.finishRequest(listing.FirstResponse)
	case listRequest.HasCursor():
		r.finishRequest(newListResponse(list, listing.FirstResponse, listing.Items))
	default:
		items := b.appendBuiltinTools(list, listing)
		r.finishRequest(newListResponse(list, listing.FirstResponse, items))
		b.sentLists.recordItems(list, items)
		b.notifyIfListChanged(list) // the list or the policy may have changed during the request
	}
}

// newListResponse returns items with the other members of firstResponse, which may be nil.
func newListResponse(list wire.List, firstResponse *wire.Message, items []wire.Raw) *wire.Message {
	response := wire.NewResultResponse(nil)
	if firstResponse != nil {
		*response = *firstResponse
	}
	response.Result = response.Result.Without("nextCursor").With(list.Field, wire.EncodeArray(items))
	return response
}

// listCachedItems returns list as the agent would receive it now.
func (b *bridge) listCachedItems(list wire.List) []wire.Raw {
	return b.appendBuiltinTools(list, b.server.GetCachedList(list))
}

func (b *bridge) appendBuiltinTools(list wire.List, listing mcp.Listing) []wire.Raw {
	if list != wire.Tools {
		return listing.Items
	}
	return slices.Concat(b.adaptTaskSupport(listing.Items), b.encodeBuiltinTools(listing))
}

// notifyIfListChanged sends list_changed if the agent has received list, and it differs now.
func (b *bridge) notifyIfListChanged(list wire.List) {
	if !b.sentLists.hasList(list) {
		return
	}
	isChanged := b.sentLists.recordItems(list, b.listCachedItems(list))
	if isChanged {
		b.HandleNotification(&wire.Message{Method: list.GetChangedMethod()})
	}
}

// listDigests holds a digest of each list as the agent knows it, so that the agent is notified
// exactly when the list changes.
type listDigests struct {
	mu      sync.Mutex
	digests map[wire.List]uint64
}

var digestSeed = maphash.MakeSeed()

// recordItems stores the digest of items, and reports whether it differs from the previous one.
func (d *listDigests) recordItems(list wire.List, items []wire.Raw) (isChanged bool) {
	var hash maphash.Hash
	hash.SetSeed(digestSeed)
	for _, item := range items {
		_, _ = hash.Write(item)
	}
	digest := hash.Sum64()
	d.mu.Lock()
	defer d.mu.Unlock()
	isChanged = d.digests[list] != digest
	d.digests[list] = digest
	return isChanged
}

func (d *listDigests) hasList(list wire.List) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, ok := d.digests[list]
	return ok
}
