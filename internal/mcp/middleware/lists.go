package middleware

import (
	"context"
	"slices"

	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/policy"
	"mcp-connect/internal/mcp/wire"
)

// ListItems hides the items that the policy blocks. Only a relayed request succeeds for a disabled
// server or an unreadable policy, because an agent must be able to start.
func (g *Guard) ListItems(ctx context.Context, caller *mcp.Caller, request mcp.ListRequest) (mcp.Listing, error) {
	updatesReadOnlyTools := false
	if !request.IsRelayed {
		rules, err := g.options.GetRules()
		if err != nil {
			return mcp.Listing{}, err
		}
		if err := rules.CheckEnabled(); err != nil {
			return mcp.Listing{}, err
		}
		updatesReadOnlyTools = request.List == wire.Tools && rules.IsReadOnly()
	}
	listing, err := g.next.ListItems(ctx, caller, request)
	if err != nil {
		return mcp.Listing{}, err
	}
	if updatesReadOnlyTools {
		g.readOnlyTools.replaceTools(listing.Items)
	}
	return g.hideBlockedItems(request.List, listing), nil
}

// GetCachedList hides the items that the policy blocks.
func (g *Guard) GetCachedList(list wire.List) mcp.Listing {
	return g.hideBlockedItems(list, g.next.GetCachedList(list))
}

// hideBlockedItems moves the blocked items to HiddenItems. While the policy is unreadable it hides
// none, and every call is rejected.
func (g *Guard) hideBlockedItems(list wire.List, listing mcp.Listing) mcp.Listing {
	rules, err := g.options.GetRules()
	if err != nil {
		return listing
	}
	if !rules.IsDisabled() && (!rules.HasRestrictions() || list == wire.Prompts) {
		return listing
	}
	filtered := mcp.Listing{HiddenItems: slices.Clone(listing.HiddenItems), FirstResponse: listing.FirstResponse}
	for _, raw := range listing.Items {
		item, _ := wire.ParseObject(raw)
		if !isHiddenItem(rules, list, item) {
			filtered.Items = append(filtered.Items, raw)
			continue
		}
		filtered.HiddenItems = append(filtered.HiddenItems, raw)
		if list == wire.Tools { // it may have lost its readOnlyHint since the last call
			g.readOnlyTools.removeTool(item.GetString("name"))
		}
	}
	return filtered
}

func isHiddenItem(rules *policy.Rules, list wire.List, item wire.Object) bool {
	switch {
	case rules.IsDisabled():
		return true
	case list == wire.Tools:
		return rules.HidesTool(item)
	case list == wire.Templates:
		return blocksResource(rules, item.GetString("uriTemplate"))
	}
	return blocksResource(rules, item.GetString("uri"))
}

func blocksResource(rules *policy.Rules, uri string) bool {
	return rules.BlocksSubject(policy.Subject{Kind: policy.Resource, Name: uri})
}
