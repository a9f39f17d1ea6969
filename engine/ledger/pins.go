package ledger

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/writ-engine/writ/engine/internal/store"
)

// A Pin is the definition of a server's tool, as it was first seen or last accepted. It is kept for good.
type Pin struct {
	Server     string `json:"server"`
	Tool       string `json:"tool"`
	Definition string `json:"definition"`
	Changed    string `json:"changed,omitempty"` // what the server last listed in its place
}

// Pins returns the pins of one tool, or of all where the server or the tool is empty, in the order of their names.
func (l *Ledger) Pins(ctx context.Context, server, tool string) ([]Pin, error) {
	where := `?1 IN ('', server) AND ?2 IN ('', tool)`
	if server != "" && tool != "" {
		where = `server = ? AND tool = ?` // which the index serves
	}
	return read(ctx, l.db(), func(t *store.Tx) []Pin { return pins(t, where, server, tool) })
}

func pins(t *store.Tx, where string, args ...any) []Pin {
	return store.Collect(t, func(p *Pin) []any { return []any{&p.Server, &p.Tool, &p.Definition, &p.Changed} },
		`SELECT server, tool, definition, changed FROM pins WHERE `+where+` ORDER BY 1, 2`, args...)
}

// PinTools takes note of the definitions that a server lists, by tool. One that is new is pinned. One that differs from
// its pin is kept beside it, until it is accepted or the server lists the pinned one again.
func (l *Ledger) PinTools(ctx context.Context, server string, definitions map[string]string) error {
	return l.db().Write(ctx, func(t *store.Tx) error {
		for _, tool := range slices.Sorted(maps.Keys(definitions)) {
			p := Pin{Server: server, Tool: tool, Definition: definitions[tool]}
			known := pins(t, `server = ? AND tool = ?`, server, tool)
			if len(known) > 0 && known[0].Definition != p.Definition {
				p.Definition, p.Changed = known[0].Definition, p.Definition
			}
			if !slices.Contains(known, p) {
				t.Exec(`INSERT INTO pins VALUES (?1, ?2, ?3, ?4, FALSE)
					ON CONFLICT (server, tool) DO UPDATE SET changed = ?4, shown = FALSE`, server, tool, p.Definition, p.Changed)
				t.Append(store.TypePin, server+"/"+tool, p)
			}
		}
		return nil
	})
}

// ReplacePin pins another definition without a review, for a change that can only make policy stricter. It does nothing
// if the pin is no longer the old one.
func (l *Ledger) ReplacePin(ctx context.Context, old Pin, definition string) error {
	return l.db().Write(ctx, func(t *store.Tx) error {
		if len(pins(t, `server = ? AND tool = ? AND definition = ?`, old.Server, old.Tool, old.Definition)) > 0 {
			t.Exec(`UPDATE pins SET definition = ?, changed = '', shown = FALSE WHERE server = ? AND tool = ?`,
				definition, old.Server, old.Tool)
			t.Append(store.TypePin, old.Server+"/"+old.Tool, Pin{Server: old.Server, Tool: old.Tool, Definition: definition})
		}
		return nil
	})
}

// ShowPins returns a server's pins that have changed, for a person to read. Only those changes can then be accepted.
func (l *Ledger) ShowPins(ctx context.Context, server string) (changed []Pin, err error) {
	return within(ctx, l.db().Write, func(t *store.Tx) ([]Pin, error) {
		t.Exec(`UPDATE pins SET shown = TRUE WHERE server = ? AND changed != ''`, server)
		return pins(t, `server = ? AND changed != ''`, server), nil
	})
}

// AcceptPins pins the changed definition of a tool, or of each of the server's if the tool is empty, and returns the
// new pins. With no change the error is [ErrNotFound]. If [Ledger.ShowPins] has not returned one, it is [ErrSettled].
func (l *Ledger) AcceptPins(ctx context.Context, server, tool string, act Act) (accepted []Pin, err error) {
	const chosen = `server = ? AND ? IN ('', tool) AND changed != ''`
	err = l.act(ctx, &act, func(t *store.Tx) error {
		if unseen := pins(t, chosen+` AND NOT shown`, server, tool); len(unseen) > 0 {
			return fmt.Errorf("nobody has been shown the latest change of %q, %w", unseen[0].Tool, ErrSettled)
		}
		for _, p := range pins(t, chosen, server, tool) {
			p.Definition, p.Changed = p.Changed, ""
			t.Exec(`UPDATE pins SET definition = changed, changed = '' WHERE server = ? AND tool = ?`, server, p.Tool)
			t.Append(store.TypeAccept, server+"/"+p.Tool, struct {
				Pin
				Act
			}{p, act})
			accepted = append(accepted, p)
		}
		if accepted == nil {
			return fmt.Errorf("a changed tool was %w", ErrNotFound)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return accepted, nil
}
