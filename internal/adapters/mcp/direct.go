package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// NoteDirect wraps the adapter of http.request, so that policy learns of a request that goes straight to one of the
// servers. An agent has a server's origin for its tools, and such a request would pass by their traits and pins.
func (p *Pool) NoteDirect(requests engine.Adapter) engine.Adapter { return direct{requests, p} }

type direct struct {
	engine.Adapter
	pool *Pool
}

func (d direct) Describe(ctx context.Context, a action.Action) (engine.Effect, error) {
	effect, err := d.Adapter.Describe(ctx, a)
	i := slices.IndexFunc(d.pool.servers, func(s *server) bool { return s.takes(effect) })
	if i >= 0 {
		effect.Local = map[string]any{"mcp_server": d.pool.servers[i].Name}
	}
	return effect, err
}

// takes reports whether a request is for the server's path, or is JSON-RPC for its origin: a server may answer at more
// paths than one, and share the origin with an ordinary API.
func (c Config) takes(e engine.Effect) bool {
	own, err := engine.ParseURL(c.URL)
	if err != nil || e.URL == nil || e.URL.Origin != own.Origin {
		return false
	}
	folder := func(u *engine.URL) string { return strings.ToLower(strings.TrimSuffix(u.Path, "/")) + "/" }
	return folder(e.URL) == folder(own) || own.Path != "/" && strings.HasPrefix(folder(e.URL), folder(own)) ||
		slices.ContainsFunc(e.Texts, func(t engine.Text) bool { return isRPC(t.Text) })
}

// isRPC reads names as the most lenient server does: in any case, and with their escapes decoded.
func isRPC(body string) bool {
	type message struct{ JSONRPC json.RawMessage }
	var batch []message
	body = strings.TrimLeft(body, "\ufeff \t\r\n")
	if !strings.HasPrefix(body, "[") {
		body = "[" + body + "]"
	}
	_ = json.Unmarshal([]byte(body), &batch) // what is not JSON leaves it empty
	return slices.ContainsFunc(batch, func(m message) bool { return m.JSONRPC != nil })
}
