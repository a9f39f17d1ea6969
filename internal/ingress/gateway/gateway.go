// Package gateway is an MCP server in front of others. It offers their tools, resources, prompts and instructions,
// and makes each call or read a tool.call of an agent. It decides nothing, and has no way to either but the engine.
//
// It does not trust its caller, and nothing that the caller says about itself reaches policy or a server. Start with
// [Serve] for stdio, or [NewHTTP].
//
// Hosts take only letters, digits, _ and - in a name, and 64 of them with their own prefix. So a name with other
// characters, or with more than 53, is offered with six hex digits at its end. The unchanged name still answers a call.
//
// A read goes to the first server that lists its URI, or else to the first with a template for it, or else to the one
// whose result linked to it. To reach a later server with the same URIs, offer it alone.
//
// Over HTTP, clients of the revision 2026-07-28 have no session. An older client's session belongs to the token that
// began it, and ends after 24 idle hours, or when it is the longest unused of that token's 256. If such a client only
// disconnects, a call in flight goes on, and a held one stops waiting. On SIGTERM, calls in flight finish, and held
// ones are answered with their hold's id.
package gateway

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/zap"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/mcp"
)

// The usual waits.
const (
	HoldWait = 45 * time.Second
	ListWait = 5 * time.Second
)

// Config is all that a gateway is made of.
type Config struct {
	Engine  func(context.Context) (*engine.Engine, error) // under the bundle in force
	Ledger  *ledger.Ledger
	Servers *mcp.Pool
	Log     *zap.Logger

	Only string // if set, this server alone is offered, with no prefix before its names

	Agent string // on stdio
	Tier  engine.Tier

	Sandbox string                // the run of the sandbox that the caller is in, if it is in one
	Decided func(action.Decision) // if set, it hears of each

	HoldWait time.Duration // how long a held call waits for a person
	ListWait time.Duration // how long after the start a list of tools waits for slow servers
}

type gateway struct {
	Config
	server     *sdk.Server
	output     *output         // on stdio
	present    context.Context // ends when nobody is served any more
	started    context.Context // ends when each server has been asked for its tools, or after ListWait
	catalogued context.Context // the same for resources and prompts

	catalogs catalogs
	watchers sync.WaitGroup
}

// start watches the servers until the context ends.
func start(present context.Context, c Config) *gateway {
	g := &gateway{Config: c, present: present}
	g.server = sdk.NewServer(&sdk.Implementation{Name: "writ", Version: "1"}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{ // a host asks once, perhaps before any server has answered
			Tools:     &sdk.ToolCapabilities{ListChanged: true},
			Resources: &sdk.ResourceCapabilities{ListChanged: true},
			Prompts:   &sdk.PromptCapabilities{ListChanged: true},
		},
		PageSize:     1 << 20, // some hosts read only the first page
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	g.server.AddReceivingMiddleware(g.intercept)
	g.server.AddResourceTemplate(&sdk.ResourceTemplate{URITemplate: anyURI}, g.resource)
	g.catalogs.of, g.catalogs.links = map[string]mcp.Catalog{}, map[string]string{}
	g.started, g.catalogued = g.watchEach(g.watchTools), g.watchEach(g.watchCatalog)
	return g
}

func (g *gateway) servers() []string {
	if g.Only != "" {
		return []string{g.Only}
	}
	return g.Servers.Names()
}

// Serve speaks MCP to one caller, until its input or the context ends.
func Serve(ctx context.Context, c Config, in io.Reader, out io.Writer) error {
	present, disconnect := context.WithCancel(ctx)
	defer disconnect()
	g := start(present, c)
	g.output = &output{to: out}
	g.server.AddReceivingMiddleware(g.endWithCaller)

	err := g.server.Run(ctx, &sdk.IOTransport{Reader: input{in, disconnect}, Writer: g.output})
	left := present.Err() != nil
	disconnect()
	g.watchers.Wait()
	if left || err == nil {
		return nil
	}
	return errors.Join(errors.New("the input is not MCP: this command is for a host to start, as docs/mcp.md shows"), err)
}

func (g *gateway) endWithCaller(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(g.callerOf(req).present, cancel)()
		return next(ctx, method, req)
	}
}

// intercept lets the first requests wait for the servers, unlists what only answers calls, and adds the servers'
// instructions.
func (g *gateway) intercept(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if strings.HasPrefix(method, "tools/") {
			await(ctx, g.started)
		} else if strings.HasPrefix(method, "resources/") || strings.HasPrefix(method, "prompts/") {
			await(ctx, g.catalogued)
		}
		result, err := next(ctx, method, req)
		if err != nil {
			return result, err
		}
		switch result := result.(type) {
		case *sdk.ListToolsResult:
			result.Tools = slices.DeleteFunc(result.Tools, func(t *sdk.Tool) bool { return t.InputSchema == unlisted })
		case *sdk.ListPromptsResult:
			result.Prompts = slices.DeleteFunc(result.Prompts, func(p *sdk.Prompt) bool { return p.Meta != nil })
		case *sdk.ListResourceTemplatesResult:
			result.ResourceTemplates = slices.DeleteFunc(result.ResourceTemplates, func(t *sdk.ResourceTemplate) bool {
				return t.URITemplate == anyURI
			})
		case *sdk.InitializeResult:
			result.Instructions = g.instructions(ctx)
		case *sdk.DiscoverResult:
			result.Instructions = g.instructions(ctx)
		}
		return result, nil
	}
}

func await(ctx, event context.Context) {
	select {
	case <-event.Done():
	case <-ctx.Done():
	}
}

// input says when the caller has left. Neither stream is the gateway's to close.
type input struct {
	from       io.Reader
	disconnect func()
}

func (i input) Read(p []byte) (int, error) {
	n, err := i.from.Read(p)
	if err != nil {
		i.disconnect()
	}
	return n, err
}

func (input) Close() error { return nil }
