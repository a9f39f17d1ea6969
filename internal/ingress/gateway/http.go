package gateway

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	firstStateless = "2026-07-28" // the first revision without sessions
	sessionLife    = 24 * time.Hour
	callerKey      = "caller"
)

// HTTP is the gateway over streamable HTTP, for any number of callers. It leaves it to its user to find out who they
// are, and to check Host and Origin. It is safe for concurrent use.
type HTTP struct {
	present context.Context
	config  Config

	mu        sync.Mutex
	endpoints map[string]endpoint // by Config.Only
}

// One of the SDK's handlers serves only one kind of revision in full.
type endpoint struct{ stateful, stateless http.Handler }

// NewHTTP starts no server before the first request. When the context ends, so do streams and waits for a person. A
// call in flight goes on.
func NewHTTP(ctx context.Context, c Config) *HTTP {
	return &HTTP{present: ctx, config: c, endpoints: map[string]endpoint{}}
}

// Serve answers one request of a caller. If only is not empty, it must name a server, as in [Config]. The context
// is the request's, and may end sooner: that has the effect, for this request, of the end of the gateway's.
func (h *HTTP) Serve(ctx context.Context, w http.ResponseWriter, r *http.Request, only string, caller Caller) {
	present, leave := context.WithCancel(ctx)
	defer leave()
	defer context.AfterFunc(h.present, leave)()
	caller.present = present
	if r.Method == http.MethodGet {
		r = r.WithContext(present)
	}
	e := h.endpoint(only)
	handler := e.stateful
	if r.Header.Get("Mcp-Protocol-Version") >= firstStateless {
		handler = e.stateless
	}
	// This is the SDK's only way to bind a session, and to carry a value from a request to its handler.
	known := func(context.Context, string, *http.Request) (*auth.TokenInfo, error) {
		return &auth.TokenInfo{UserID: caller.ID, Extra: map[string]any{callerKey: caller}}, nil
	}
	auth.RequireBearerToken(known, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})(handler).ServeHTTP(w, r)
}

func (h *HTTP) endpoint(only string) endpoint {
	h.mu.Lock()
	defer h.mu.Unlock()
	e, started := h.endpoints[only]
	if started {
		return e
	}
	c := h.config
	c.Only = only
	g := start(h.present, c)
	g.server.AddReceivingMiddleware(g.endStreams, new(sessions).bound)
	server := func(*http.Request) *sdk.Server { return g.server }
	e.stateful = sdk.NewStreamableHTTPHandler(server, &sdk.StreamableHTTPOptions{
		DisableLocalhostProtection: true, SessionTimeout: sessionLife, // it would refuse the name of a proxy in front
	})
	e.stateless = sdk.NewStreamableHTTPHandler(server, &sdk.StreamableHTTPOptions{
		DisableLocalhostProtection: true, Stateless: true, PropagateRequestCancellation: true,
	})
	h.endpoints[only] = e
	return e
}

func (g *gateway) endStreams(next sdk.MethodHandler) sdk.MethodHandler {
	ending := g.endWithCaller(next)
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if method == "subscriptions/listen" {
			return ending(ctx, method, req)
		}
		return next(ctx, method, req)
	}
}
