// Package mcp defines Server, the interface through which the bridge, the CLI and the Go client use
// an MCP server. The subpackages implement the protocol, the policy and the cache.
package mcp

import (
	"context"
	"io"

	"mcp-connect/internal/mcp/wire"
)

// A Server is an MCP server as its callers see it: a connection, or middleware around another
// Server. It connects on first use, and is safe for concurrent use.
//
// Messages pass through as raw JSON. A JSON-RPC error is a response; any other failure is an
// *apperror.Error that reports whether the request may have run.
type Server interface {
	// SubscribeEvents sets the function that receives each Event. It may be called once, before any
	// other method. handleEvent runs on the goroutine that produced the event, so that a
	// notification is delivered before a later response. It may call GetStatus and GetCachedList,
	// and no other method.
	SubscribeEvents(handleEvent func(Event))

	// Initialize makes caller the client that the server sees, and the recipient of server requests
	// that relate to no request. It returns at once, and keeps the server connected until Close. A
	// later call replaces the connection.
	Initialize(caller *Caller)

	// GetInfo returns the result of the handshake.
	GetInfo(ctx context.Context) (*Info, error)

	// GetStatus returns the current status, without contacting the server.
	GetStatus() Status

	// CheckHealth updates the status and the cached lists. If ctx ends first, it returns and the
	// check continues.
	CheckHealth(ctx context.Context)

	// ListItems returns the items of all pages of a list.
	ListItems(ctx context.Context, caller *Caller, request ListRequest) (Listing, error)

	// GetCachedList returns the last known items of list, without contacting the server.
	GetCachedList(list wire.List) Listing

	// CheckRequest returns the error with which SendRequest would reject request, and sends nothing.
	CheckRequest(ctx context.Context, caller *Caller, request *wire.Message) error

	// SendRequest returns the server's response to request, whose ID is ignored. For
	// subscriptions/listen it returns when ctx or the stream ends.
	SendRequest(ctx context.Context, caller *Caller, request *wire.Message) (*wire.Message, error)

	// SendNotification sends notification, or fails if there is no connection.
	SendNotification(ctx context.Context, caller *Caller, notification *wire.Message) error

	// Close fails the requests in flight, and returns once any local server has exited.
	io.Closer
}

// A ListRequest selects a list.
type ListRequest struct {
	List wire.List
	// IsRelayed marks the request of an agent, which may never list again. Params are passed to the
	// server, a slow or unreachable server is replaced by the cache, and later changes of the list
	// are reported as ListChanged events.
	IsRelayed bool
	Params    wire.Object
}

// HasCursor reports whether the request starts after the first page.
func (r ListRequest) HasCursor() bool { return !wire.IsAbsent(r.Params.Get("cursor")) }

// A Listing is the content of a list.
type Listing struct {
	Items []wire.Raw
	// HiddenItems exist on the server, but must not be shown to the caller.
	HiddenItems []wire.Raw
	// FirstResponse is the server's response to a relayed request, which may be a JSON-RPC error.
	// It is nil if the items are from the cache.
	FirstResponse *wire.Message
}

// FindItem returns the visible or hidden item that has the given name, or nil.
func (l Listing) FindItem(name string) wire.Object {
	if item := wire.FindByName(l.Items, name); item != nil {
		return item
	}
	return wire.FindByName(l.HiddenItems, name)
}
