package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-engine/writ/internal/adapters/mcp"
)

// anyURI is a template that no list shows. It brings the SDK to hand over a read of what is not on offer.
const anyURI = "{+writ_any_uri}"

// catalogs is what all servers have to be read.
type catalogs struct {
	mu      sync.Mutex
	of      map[string]mcp.Catalog // by server
	offered map[offerKey]offer
	links   map[string]string // the server whose result last had a link, by URI
}

type offerKey struct{ sort, key string }

type offer struct {
	server, key, definition string
	withheld                bool
}

// watchCatalog is watchTools for resources and prompts.
func (g *gateway) watchCatalog(server string) refresh {
	return func(ctx context.Context) (troubles []string) {
		catalog, err := g.Servers.Catalog(ctx, server)
		if err != nil {
			return nil // watchTools tells of a server that is down
		}
		for _, why := range catalog.Skipped {
			troubles = append(troubles, fmt.Sprintf("left out of what %s offers: %s", server, why))
		}
		g.catalogs.mu.Lock()
		defer g.catalogs.mu.Unlock()
		g.catalogs.of[server] = catalog
		g.offerCatalogs()
		for _, e := range catalog.Entries {
			if first := g.catalogs.offered[g.keyOf(server, e)].server; first != server {
				troubles = append(troubles, fmt.Sprintf("%.100q is read from %s and not from %s, which has it too: "+
					"to reach that one, offer it alone, as docs/mcp.md shows", e.Key, first, server))
			} else if e.Withheld {
				troubles = append(troubles, fmt.Sprintf("%.100q has changed and is withheld: see `writ mcp tools %s`",
					e.Key, server))
			}
		}
		return troubles
	}
}

// keyOf leaves a URI as it is, since results and users refer to it.
func (g *gateway) keyOf(server string, e mcp.Entry) offerKey {
	if e.Sort == mcp.Prompts && g.Only == "" {
		return offerKey{e.Sort, e.OfferedName(server)}
	}
	return offerKey{e.Sort, e.Key}
}

// offerCatalogs touches only what differs. Of two servers with one URI, the first has it.
func (g *gateway) offerCatalogs() {
	now := map[offerKey]offer{}
	for _, server := range g.servers() {
		for _, e := range g.catalogs.of[server].Entries {
			if key := g.keyOf(server, e); now[key] == (offer{}) {
				now[key] = offer{server, e.Key, e.Definition, e.Withheld}
			}
		}
	}
	for key, o := range now {
		if g.catalogs.offered[key] != o {
			g.add(key, o)
		}
	}
	for key := range g.catalogs.offered {
		if now[key] == (offer{}) {
			g.remove(key)
		}
	}
	g.catalogs.offered = now
}

// add keeps a withheld prompt callable, so that the engine says why it is denied. Its _meta takes it off the list.
func (g *gateway) add(key offerKey, o offer) {
	switch {
	case key.sort == mcp.Prompts && o.withheld:
		g.server.AddPrompt(&sdk.Prompt{Name: key.key, Meta: sdk.Meta{}}, g.prompt(o))
	case key.sort == mcp.Prompts:
		prompt := decoded[sdk.Prompt](o.definition)
		prompt.Name = key.key
		g.server.AddPrompt(prompt, g.prompt(o))
	case o.withheld:
		g.remove(key)
	case key.sort == mcp.Resources:
		g.server.AddResource(decoded[sdk.Resource](o.definition), g.resource)
	case key.key != anyURI:
		g.server.AddResourceTemplate(decoded[sdk.ResourceTemplate](o.definition), g.resource)
	}
}

func (g *gateway) remove(key offerKey) {
	switch {
	case key.sort == mcp.Prompts:
		g.server.RemovePrompts(key.key)
	case key.sort == mcp.Resources:
		g.server.RemoveResources(key.key)
	case key.key != anyURI:
		g.server.RemoveResourceTemplates(key.key)
	}
}

func decoded[T any](definition string) *T {
	value := new(T)
	_ = json.Unmarshal([]byte(definition), value) // the adapter wrote it for this type
	return value
}
