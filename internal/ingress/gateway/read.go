package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/mcp"
	"github.com/writ-engine/writ/internal/plainjson"
)

const (
	codeNotRead = -31403 // outside the range that JSON-RPC and MCP reserve
	maxLinks    = 10_000
	maxLink     = 2000 // bytes
)

func (g *gateway) resource(ctx context.Context, req *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
	server, tool := g.route(req.Params.URI)
	if server == "" {
		return nil, sdk.ResourceNotFoundError(req.Params.URI)
	}
	r, err := g.read(ctx, req, server, tool, mcp.ReadArguments{URI: req.Params.URI})
	for _, c := range r.Contents {
		if c.Text == "" && c.Blob == nil { // the SDK would send neither, which clients refuse
			c.Blob = []byte{}
		}
	}
	return &sdk.ReadResourceResult{Contents: append([]*sdk.ResourceContents{}, r.Contents...)}, err
}

func (g *gateway) prompt(o offer) sdk.PromptHandler {
	return func(ctx context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		r, err := g.read(ctx, req, o.server, mcp.Prompts, mcp.ReadArguments{Name: o.key, Arguments: req.Params.Arguments})
		result := &sdk.GetPromptResult{Description: r.Description, Messages: []*sdk.PromptMessage{}}
		for _, m := range r.Messages {
			g.noteLink(o.server, m.Content, plainjson.Long{})
			result.Messages = append(result.Messages, &sdk.PromptMessage{Role: m.Role, Content: verbatim{block: m.Content}})
		}
		return result, err
	}
}

// read fails with a protocol error, since these results have no way to say that they are none.
func (g *gateway) read(
	ctx context.Context, req sdk.Request, server, tool string, args mcp.ReadArguments,
) (r mcp.ReadResult, _ error) {
	arguments, _ := plainjson.Marshal(args) // they are strings
	d, err := g.propose(ctx, req, action.ToolCallParams{Server: server, Tool: tool, Arguments: arguments})
	if problem := decode(d, err, &r); problem != "" {
		return mcp.ReadResult{}, &jsonrpc.Error{Code: codeNotRead, Message: problem}
	}
	if d.Action != nil {
		g.Log.Info(fmt.Sprintf("the read %s was made in an edited or redacted form", d.ID))
	}
	return r, nil
}

// route finds the server that lists a URI, or else has a template for it, has linked to it, or is the only one.
func (g *gateway) route(uri string) (server, tool string) {
	g.catalogs.mu.Lock()
	defer g.catalogs.mu.Unlock()
	if o, listed := g.catalogs.offered[offerKey{mcp.Resources, uri}]; listed {
		return o.server, mcp.Resources
	}
	for _, server := range g.servers() {
		if slices.ContainsFunc(g.catalogs.of[server].Entries, func(e mcp.Entry) bool { return e.Covers(uri) }) {
			return server, mcp.Templates
		}
	}
	if servers := g.servers(); len(servers) == 1 && len(g.catalogs.of[servers[0]].Entries) > 0 {
		return servers[0], mcp.Templates
	}
	return g.catalogs.links[uri], mcp.Templates
}

// noteLink remembers where a link in a result can be read, since its server need not list it.
func (g *gateway) noteLink(server string, block json.RawMessage, long plainjson.Long) {
	var link struct{ Type, URI string }
	if len(block) > 64<<10 || json.Unmarshal(block, &link) != nil || link.Type != "resource_link" {
		return
	}
	if link.URI = long.Text(link.URI); len(link.URI) > maxLink {
		return
	}
	g.catalogs.mu.Lock()
	defer g.catalogs.mu.Unlock()
	if len(g.catalogs.links) >= maxLinks {
		clear(g.catalogs.links)
	}
	g.catalogs.links[link.URI] = server
}
