package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/writ-engine/writ/engine/internal/store"
)

// A RunMark is a fact in the scope of a run.
type RunMark struct {
	Agent     string          `json:"agent"`
	Run       string          `json:"run"`
	Name      string          `json:"name"`
	Value     json.RawMessage `json:"value"`
	At        time.Time       `json:"at"`
	ExpiresAt time.Time       `json:"expires_at,omitzero"`
}

// RunMarks returns those whose names have a prefix. It leaves out the runs of work that has ended.
func (l *Ledger) RunMarks(ctx context.Context, prefix string) ([]RunMark, error) {
	return read(ctx, l.db(), func(t *store.Tx) []RunMark {
		return runMarks(t, prefix, `NOT EXISTS (SELECT 1 FROM work
			WHERE work.agent = facts.agent AND work.id = substr(facts.scope, 5) AND work.state != ?3)`, WorkOpen)
	})
}

// MarksSetBy returns the marks that a decision left on its run, also if they have since expired.
func (l *Ledger) MarksSetBy(ctx context.Context, id string) ([]RunMark, error) {
	return within(ctx, l.db().Read, func(t *store.Tx) (marks []RunMark, _ error) {
		r, found := t.Decision(id)
		if !found {
			return nil, fmt.Errorf("%w: there is no decision %q", ErrNotFound, id)
		}
		for _, m := range r.Marks {
			if m.Scope == "run" {
				marks = append(marks, RunMark{Agent: r.Owner, Run: r.Decision.Run, Name: m.Name, Value: m.Value})
			}
		}
		return marks, nil
	})
}

func runMarks(t *store.Tx, prefix, where string, args ...any) []RunMark {
	return store.Collect(t, func(m *RunMark) []any {
		return []any{&m.Agent, &m.Run, &m.Name, (*[]byte)(&m.Value), &m.At, &m.ExpiresAt}
	}, `SELECT agent, substr(scope, 5), name, value, at, expires FROM facts WHERE scope LIKE 'run/%'
		AND substr(name, 1, length(?1)) = ?1 AND (expires = 0 OR expires > ?2) AND `+where+` ORDER BY 1, 2, 3`,
		append([]any{prefix, t.Now}, args...)...)
}

// ClearRunMarks ends an agent's marks whose names have a prefix, in one run or, for an empty one, in all. It returns
// them, or [ErrNotFound].
func (l *Ledger) ClearRunMarks(ctx context.Context, agent, run, prefix string, act Act) (marks []RunMark, err error) {
	err = l.act(ctx, &act, func(t *store.Tx) error {
		marks = runMarks(t, prefix, `agent = ?3 AND ?4 IN ('', substr(scope, 5))`, agent, run)
		if len(marks) == 0 {
			return fmt.Errorf("%w: %q has no such marks", ErrNotFound, agent)
		}
		clearMarks(t, marks, agent, act)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return marks, nil
}

// clearMarks records the end of each under a reference, which is an agent or a hold.
func clearMarks(t *store.Tx, marks []RunMark, ref string, act Act) {
	for _, m := range marks {
		place := store.FactPlace{Agent: m.Agent, Scope: "run/" + m.Run, Name: m.Name}
		t.Exec(`DELETE FROM facts WHERE agent = ? AND scope = ? AND name = ?`, place.Agent, place.Scope, place.Name)
		t.Append(store.TypeClear, ref, struct {
			Act
			store.FactPlace
		}{act, place})
	}
}
