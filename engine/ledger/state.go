package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/internal/store"
)

// The bounds of an agent's state. Past the second, the values that were written longest ago are dropped.
const (
	maxValue  = 1 << 20
	maxValues = 50_000
)

// A Masker replaces the credentials in a value, and returns it as JSON.
type Masker func(ctx context.Context, value any) (json.RawMessage, error)

// State is one agent's own memory and work. Policy never reads it. Values are masked before they are stored; keys
// and ids are not, so they must hold no text of others.
type State struct {
	db    *store.DB
	agent string
	mask  Masker
}

// State returns an agent's state. Most callers get it from the engine, which brings its own mask.
func (l *Ledger) State(agent string, mask Masker) *State { return &State{l.db(), agent, mask} }

func (s *State) write(ctx context.Context, do func(*store.Tx) error) error {
	return s.db.WriteAs(ctx, store.For(s.agent), do)
}

// Get decodes the value under a key, and reports whether there is one.
func (s *State) Get(ctx context.Context, key string, into any) (found bool, err error) {
	return within(ctx, s.db.Read, func(t *store.Tx) (bool, error) {
		var value []byte
		if !t.Row(`SELECT value FROM state WHERE agent = ? AND key = ?`, s.agent, key).Scan(&value) {
			return false, nil
		}
		return true, json.Unmarshal(value, into)
	})
}

// Range decodes into a slice the values whose keys lie between from and to, both included: the last so many, in the
// order of their keys.
func (s *State) Range(ctx context.Context, from, to string, last int, into any) error {
	return s.db.Read(ctx, func(t *store.Tx) error {
		values := store.Column[string](t, `SELECT value FROM state WHERE agent = ? AND key BETWEEN ? AND ?
			ORDER BY key DESC LIMIT ?`,
			s.agent, from, to, last)
		slices.Reverse(values)
		return json.Unmarshal([]byte("["+strings.Join(values, ",")+"]"), into)
	})
}

// Put stores a value of at most 1 MiB as JSON.
func (s *State) Put(ctx context.Context, key string, value any) error {
	data, err := s.masked(ctx, value)
	if err != nil {
		return err
	}
	return s.write(ctx, func(t *store.Tx) error {
		t.Exec(`INSERT INTO state VALUES (?, ?, ?, ?) ON CONFLICT (agent, key)
			DO UPDATE SET value = excluded.value, at = excluded.at`, s.agent, key, string(data), t.Now)
		t.Exec(`DELETE FROM state WHERE agent = ?1
			AND at < (SELECT at FROM state WHERE agent = ?1 ORDER BY at DESC LIMIT 1 OFFSET ?2)`, s.agent, maxValues-1)
		return nil
	})
}

// Forget drops the values whose keys begin with a prefix, but for so many that were written last. It returns how many
// it dropped.
func (s *State) Forget(ctx context.Context, prefix string, keep int) (dropped int, err error) {
	const those = ` FROM state WHERE agent = ?1 AND key >= ?2 AND key < ?3`
	return within(ctx, s.write, func(t *store.Tx) (int, error) {
		return int(t.Change(`DELETE`+those+` AND key NOT IN (SELECT key`+those+` ORDER BY at DESC LIMIT ?4)`,
			s.agent, prefix, prefix+"\U0010FFFF", keep)), nil
	})
}

func (s *State) masked(ctx context.Context, value any) (json.RawMessage, error) {
	data, err := s.mask(ctx, value)
	if err == nil && len(data) > maxValue {
		err = fmt.Errorf("a value of %d bytes is past the 1 MiB that an agent may store under one key", len(data))
	}
	return data, err
}
