// Package api lets an agent in any language propose over HTTP. A token fixes the agent and the tier, and nothing in a
// request is read for either. No route approves or stops, and only the audit feed, which takes no agent's token,
// shows other agents' actions. docs/openapi.yaml is the contract, but for /mcp, which is the gateway. Start with
// [Mount].
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/gateway"
	"github.com/writ-engine/writ/internal/ingress/server"
	"github.com/writ-engine/writ/internal/operator/review"
)

// Config is what the API is made of.
type Config struct {
	*app.Live
	Exposed bool // other machines may reach it, so metrics need a token too
	Log     *zap.Logger
}

type api struct {
	Config
	room    sync.Map // by agent, a chan struct{} with a place for each request in flight
	metrics *metrics
	gateway *gateway.HTTP
}

// routes maps each pattern to its handler.
func (a *api) routes() map[string]http.Handler {
	scrape := a.metrics.handler()
	if open := scrape; a.Exposed {
		scrape = a.asAgent(func(w http.ResponseWriter, r *http.Request, _ caller) { open.ServeHTTP(w, r) })
	}
	return map[string]http.Handler{
		"POST /v1/decide": a.proposing(func(ctx context.Context, as *engine.Agent, body []byte) action.Decision {
			d, _ := as.DecideJSON(ctx, body)
			return d
		}),
		"POST /v1/submit": a.proposing(func(ctx context.Context, as *engine.Agent, body []byte) action.Decision {
			return as.SubmitJSON(ctx, body)
		}),
		"POST /v1/hook/{host}":   a.asAgent(a.authorize),
		"GET /v1/decisions":      a.asAgent(a.listDecisions),
		"GET /v1/decisions/{id}": a.asAgent(a.showDecision),
		"GET /v1/events":         http.HandlerFunc(a.listEvents),
		"GET /healthz":           http.HandlerFunc(a.health),
		"GET /metrics":           scrape,
	}
}

// Mount returns a handler with the API's routes, which leaves every other path to the console. The context
// ends the streams at /mcp.
func Mount(ctx context.Context, c Config, console http.Handler) http.Handler {
	a := &api{Config: c, metrics: newMetrics(c.Live)}
	a.gateway = gateway.NewHTTP(ctx, gateway.Config{
		Engine: c.Engine, Ledger: c.Ledger, Servers: c.Servers(c.Ledger), Log: c.Log, ListWait: gateway.ListWait,
	})
	routes, all := http.NewServeMux(), http.NewServeMux()
	for pattern, handler := range a.routes() {
		routes.Handle(pattern, a.metrics.count(pattern, handler))
	}
	for _, path := range []string{"/v1/", "/healthz", "/metrics"} {
		all.Handle(path, routes)
	}
	for _, path := range []string{"/mcp", "/mcp/{$}", "/mcp/{server}", "/mcp/{server}/{$}"} {
		all.Handle(path, a.metrics.count("/mcp", http.HandlerFunc(a.serveMCP)))
	}
	all.Handle("/", console)
	return all
}

func (a *api) proposing(propose func(context.Context, *engine.Agent, []byte) action.Decision) http.Handler {
	return a.asAgent(func(w http.ResponseWriter, r *http.Request, c caller) {
		body, whole := readBody(w, r)
		if !whole {
			return
		}
		e, err := a.Engine(r.Context())
		if err != nil {
			a.broken(w, err)
			return
		}
		// A client that leaves must not cut a write off, which would only make its outcome unknown.
		server.Keep(r)
		d := propose(context.WithoutCancel(r.Context()), c.agent(e), bytes.TrimPrefix(body, []byte("\ufeff")))
		answer(w, http.StatusOK, c.shown(d))
	})
}

// readBody answers the request itself if it cannot read all of it.
func readBody(w http.ResponseWriter, r *http.Request) (body []byte, whole bool) {
	var err error = &http.MaxBytesError{}
	if r.ContentLength <= action.MaxSize {
		body, err = io.ReadAll(r.Body)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge, "an action has at most 1 MiB")
	} else if err != nil {
		refuse(w, http.StatusBadRequest, "the body did not arrive whole, and nothing was decided")
	}
	return body, err == nil
}

func (a *api) health(w http.ResponseWriter, r *http.Request) {
	_, ledgerErr := a.Ledger.Stopped(r.Context())
	if _, err := a.Engine(r.Context()); err != nil || ledgerErr != nil {
		refuse(w, http.StatusServiceUnavailable, unable)
		return
	}
	answer(w, http.StatusOK, struct {
		Status string `json:"status"`
	}{"ok"})
}

const unable = "a secret or the ledger cannot be read, so nothing is decided: the operator can see why in its log"

// broken keeps the cause from the agent, since it quotes the operator's files.
func (a *api) broken(w http.ResponseWriter, err error) {
	a.Log.Error("a request could not be decided", zap.Error(err))
	refuse(w, http.StatusServiceUnavailable, unable)
}

func refuse(w http.ResponseWriter, status int, message string) {
	answer(w, status, struct {
		Error string `json:"error"`
	}{message})
}

func answer(w http.ResponseWriter, status int, value any) {
	data, _ := json.Marshal(value) // these types always have a form
	// An action may have taken long. Errors from here on mean only that the client has left.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(server.Patience))
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, review.Visible(string(data))+"\n")
}
