package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/adapters/mcp"
	"github.com/writ-engine/writ/internal/adapters/toolcall"
	"github.com/writ-engine/writ/internal/rego/load"
)

// A ListedTool is what a person reviews of a tool.
type ListedTool struct {
	Server     string          `json:"server"`
	Tool       string          `json:"tool"`
	Definition json.RawMessage `json:"definition"`
	Setting    json.RawMessage `json:"setting,omitempty"` // its entry in the settings
	Withheld   bool            `json:"withheld"`
	Pinned     json.RawMessage `json:"pinned,omitempty"` // if it is withheld
}

// ListTools starts servers and returns their tools, also if some server fails. It reports each that it leaves out.
func (p *Project) ListTools(
	ctx context.Context, l *ledger.Ledger, names []string, skipped func(server, why string),
) ([]ListedTool, error) {
	bundle, err := p.LoadBundle(ctx, l)
	if err != nil {
		return nil, err
	}
	var settings struct{ Tools map[string]map[string]any }
	text, err := load.Settings(bundle.Files())
	if err := errors.Join(err, yaml.Unmarshal(text, &settings)); err != nil {
		return nil, err
	}

	found, faults := make([][]ListedTool, len(names)), make([]error, len(names))
	var listers sync.WaitGroup
	for i, name := range names {
		listers.Go(func() { found[i], faults[i] = p.listTools(ctx, l, bundle, name, settings.Tools[name], skipped) })
	}
	listers.Wait()
	return slices.Concat(found...), errors.Join(faults...)
}

func (p *Project) listTools(
	ctx context.Context, l *ledger.Ledger, bundle *policy.Bundle, server string, settings map[string]any,
	skipped func(server, why string),
) ([]ListedTool, error) {
	listing, err := p.Servers(l).List(ctx, server)
	if err != nil {
		return nil, err
	}
	catalog, err := p.Servers(l).Catalog(ctx, server)
	if err != nil {
		return nil, err
	}
	for _, why := range listing.Skipped {
		skipped(server, why)
	}
	for _, why := range catalog.Skipped {
		p.Log.Warn(fmt.Sprintf("left out of what %s offers: %s", server, why))
	}
	changed, err := l.ShowPins(ctx, server)
	tools := listedReads(catalog)
	for _, t := range append([]mcp.Tool{listing.Instructions}, listing.Tools...) {
		if t.Definition != "{}" { // that of a server without instructions
			tools[t.Name] = ListedTool{Definition: []byte(t.Definition), Withheld: t.Withheld}
		}
	}
	for _, pin := range changed { // what would be accepted, even if another process saw it
		tools[pin.Tool] = ListedTool{Definition: []byte(pin.Changed), Withheld: true, Pinned: []byte(pin.Definition)}
	}
	var all []ListedTool
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		t := tools[name]
		t.Server, t.Tool = server, name
		if settings[name] != nil {
			t.Setting, _ = json.Marshal(settings[name]) // it fits the settings' schema
		}
		all = append(all, t)
	}
	return all, errors.Join(err, listing.CheckSettings(ctx, server, toolcall.Describer{Lookup: ToolLookup(bundle)}))
}

// listedReads returns one for each sort of entry, since the settings give traits to a whole sort.
func listedReads(catalog mcp.Catalog) map[string]ListedTool {
	bySort := map[string][]json.RawMessage{}
	for _, e := range catalog.Entries {
		bySort[e.Sort] = append(bySort[e.Sort], json.RawMessage(e.Definition))
	}
	reads := map[string]ListedTool{}
	for sort, entries := range bySort {
		definition, _ := json.Marshal(map[string][]json.RawMessage{"entries": entries}) // they are JSON
		reads[sort] = ListedTool{Definition: definition}
	}
	return reads
}
