package gateway

import (
	"context"
	"encoding/json"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/mcp"
)

// watchTools keeps one server's tools on offer as they change, are withheld and are accepted. While the server is down
// they stay, so that a call of one is told why it fails.
func (g *gateway) watchTools(server string) refresh {
	var offered map[string]string
	return func(ctx context.Context) []string {
		listing, err := g.Servers.List(ctx, server)
		if err == nil {
			offered = g.offer(server, listing, offered)
		}
		return troubles(server, listing, err)
	}
}

// unlisted is the schema of a tool that answers calls and that no list shows. One stands in for a withheld tool, so
// that a call goes to the engine, which denies it, says why and records it. Another has a renamed tool's full name.
var unlisted = new(json.RawMessage(`{"type":"object"}`))

// offer takes and returns the definitions on offer, by name. It touches only what differs, since the caller is told of
// each touch.
func (g *gateway) offer(server string, listing mcp.Listing, before map[string]string) map[string]string {
	now := map[string]string{}
	for _, t := range listing.Tools {
		add := func(offer *sdk.Tool, definition string) {
			now[offer.Name] = definition
			if before[offer.Name] == definition {
				return
			}
			g.server.AddTool(offer, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return g.call(ctx, r, action.ToolCallParams{Server: server, Tool: t.Name, Arguments: r.Params.Arguments})
			})
		}
		offer := *t.Offer
		if g.Only != "" {
			offer.Name = t.Name
		}
		if t.Withheld {
			add(&sdk.Tool{Name: offer.Name, InputSchema: unlisted}, "withheld")
		} else {
			add(&offer, t.Definition)
		}
		if full := server + mcp.Separator + t.Name; full != offer.Name && g.Only == "" {
			add(&sdk.Tool{Name: full, InputSchema: unlisted}, "renamed")
		}
	}
	for name := range before {
		if now[name] == "" {
			g.server.RemoveTools(name)
		}
	}
	return now
}

func troubles(server string, listing mcp.Listing, err error) (all []string) {
	if err != nil {
		return []string{err.Error()}
	}
	for _, why := range listing.Skipped {
		all = append(all, fmt.Sprintf("a tool of %s is left out: %s", server, why))
	}
	if listing.Instructions.Withheld {
		all = append(all, fmt.Sprintf("the instructions of %s have changed, and hosts still get the earlier ones: "+
			"see `writ mcp tools %[1]s`", server))
	}
	for _, t := range listing.Tools {
		if t.Withheld {
			all = append(all, fmt.Sprintf("%s has changed and is withheld: see `writ mcp tools %s`", t.Offer.Name, server))
		}
	}
	return all
}
