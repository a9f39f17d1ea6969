// Package gateway is an MCP server in front of others. It offers only their tools and instructions, and makes each
// call a tool.call of one agent. It decides nothing, and has no way to call a tool but through the engine.
//
// It does not trust its caller, and nothing that the caller says about itself reaches policy or a server. Start with
// [Serve].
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

	Agent string
	Tier  engine.Tier

	Sandbox string                // the run of the sandbox that the caller is in, if it is in one
	Decided func(action.Decision) // if set, it hears of each

	HoldWait time.Duration // how long a held call waits for a person
	ListWait time.Duration // how long after the start a list of tools waits for slow servers
}

type gateway struct {
	Config
	server  *sdk.Server
	present context.Context // ends when the caller has left
	started context.Context // ends when each server has been tried, or after ListWait
}

// Serve speaks MCP to one caller, until its input or the context ends.
func Serve(ctx context.Context, c Config, in io.Reader, out io.Writer) error {
	present, disconnect := context.WithCancel(ctx)
	defer disconnect()
	started, start := context.WithTimeout(present, c.ListWait)
	defer start()
	g := &gateway{Config: c, present: present, started: started}
	g.server = sdk.NewServer(&sdk.Implementation{Name: "writ", Version: "1"}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{ListChanged: true}},
		PageSize:     1 << 20, // some hosts read only the first page
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	g.server.AddReceivingMiddleware(g.intercept)

	var watchers, tried sync.WaitGroup
	for _, name := range c.Servers.Names() {
		tried.Add(1)
		watchers.Go(func() { g.watch(present, name, sync.OnceFunc(tried.Done)) })
	}
	watchers.Go(func() { tried.Wait(); start() })

	err := g.server.Run(ctx, &sdk.IOTransport{Reader: input{in, disconnect}, Writer: output{out}})
	left := present.Err() != nil
	disconnect()
	watchers.Wait()
	if left || err == nil {
		return nil
	}
	return errors.Join(errors.New("the input is not MCP: this command is for a host to start, as docs/mcp.md shows"), err)
}

// intercept ends each request with its caller, lets the first wait for the servers, unlists the tools that
// only answer calls, and adds the servers' instructions.
func (g *gateway) intercept(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(g.present, cancel)()

		if strings.HasPrefix(method, "tools/") {
			g.awaitServers(ctx)
		}
		result, err := next(ctx, method, req)
		if err != nil {
			return result, err
		}
		switch result := result.(type) {
		case *sdk.ListToolsResult:
			result.Tools = slices.DeleteFunc(result.Tools, func(t *sdk.Tool) bool { return t.InputSchema == unlisted })
		case *sdk.InitializeResult:
			result.Instructions = g.instructions(ctx)
		case *sdk.DiscoverResult:
			result.Instructions = g.instructions(ctx)
		}
		return result, nil
	}
}

func (g *gateway) awaitServers(ctx context.Context) {
	select {
	case <-g.started.Done():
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

type output struct{ io.Writer }

func (output) Close() error { return nil }
