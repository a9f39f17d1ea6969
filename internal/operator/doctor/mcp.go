package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/mcp"
)

// checkServers starts each MCP server and lists its tools, which is no action. It calls none.
func (d *doctor) checkServers(ctx context.Context) {
	servers := d.Servers(d.wiring.Ledger)
	names := servers.Names()
	listings, faults := make([]mcp.Listing, len(names)), make([]error, len(names))
	var listers sync.WaitGroup
	for i, name := range names {
		listers.Go(func() { listings[i], faults[i] = servers.List(ctx, name) })
	}
	listers.Wait()
	for i, name := range names {
		misfits := listings[i].CheckSettings(ctx, name, d.wiring.Describer())
		if check := "mcp " + name; !d.faulty(check, faults[i], misfits) {
			d.report(d.serverFinding(ctx, check, name, listings[i]))
		}
	}
}

func (d *doctor) serverFinding(ctx context.Context, check, server string, l mcp.Listing) Finding {
	f := Finding{Check: check, Status: OK, Message: fmt.Sprintf("tools listed: %d", len(l.Tools))}
	warn := func(format string, args ...any) {
		f.Status, f.Advice = Warn, append(f.Advice, fmt.Sprintf(format, args...))
	}
	catalog, _ := d.Servers(d.wiring.Ledger).Catalog(ctx, server) // the server has just answered
	for _, why := range catalog.Skipped {
		warn("left out of its resources and prompts: %s", why)
	}
	for _, e := range catalog.Entries {
		if e.Withheld {
			warn("%.100q has changed and is withheld: see `writ mcp tools %s`", e.Key, server)
		}
	}
	for _, why := range l.Skipped {
		warn("a tool is left out: %s", why)
	}
	for _, t := range append([]mcp.Tool{l.Instructions}, l.Tools...) {
		if t.Withheld {
			warn("%s has changed and is withheld: see `writ mcp tools %s`", t.Name, server)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.settings().Tools[server])) {
		known := slices.ContainsFunc(l.Tools, func(t mcp.Tool) bool { return t.Name == name })
		if len(l.Tools) > 0 && !known && !slices.Contains(mcp.Reads, name) {
			warn("the settings have an entry for %q, which is no tool of this server", name)
		}
	}
	i := slices.IndexFunc(l.Tools, func(t mcp.Tool) bool { return !t.Withheld })
	if i < 0 {
		return f
	}
	if len(d.settings().Tools[server]) == 0 {
		warn("the settings give its tools no traits, so each has all four: `writ mcp tools %s` prints a block", server)
	}
	params := action.ToolCallParams{Server: server, Tool: l.Tools[i].Name, Arguments: []byte("{}")}
	for _, name := range d.usersOf(server) {
		decision := d.engine.Agent(name, engine.Approve).Decide(ctx, action.New(action.ToolCall, params, ""))
		for _, r := range decision.Reasons {
			if r.Rule == ruleOrigin || strings.HasPrefix(r.Rule, "grants.") { // the host may name another agent
				warn("for the agent %s, %s: %s", name, r.Message, r.Hint)
			}
		}
	}
	return f
}
