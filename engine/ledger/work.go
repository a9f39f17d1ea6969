package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

// The states of [Work].
const (
	WorkOpen   = "open"
	WorkDone   = "done"
	WorkClosed = "closed" // given up; only [Ledger.Retry] reopens it
)

const keepFinished = 30 * 24 * time.Hour

// ItemPrefix begins the id of work that is never forgotten, so that no item is worked twice.
const ItemPrefix = "item:"

// ErrChanged means that another runner saved the work first.
var ErrChanged = errors.New("another runner changed this work")

// Work is one job of an agent, such as one incoming mail. Its actions are proposed in the run of the same name.
type Work struct {
	Agent     string          `json:"agent"`
	ID        string          `json:"id"`
	State     string          `json:"state"`
	Opened    time.Time       `json:"opened"`
	NotBefore time.Time       `json:"not_before,omitzero"`
	Failures  int             `json:"failures"` // in a row
	Attempt   int             `json:"attempt"`  // how often it was reopened
	Decision  string          `json:"decision"` // the last one that deferred or ended it
	Note      string          `json:"note"`     // why, for the operator
	Data      json.RawMessage `json:"data,omitempty"`

	version int64
}

func readWork(t *store.Tx, where string, args ...any) []Work {
	return store.Collect(t, func(w *Work) []any {
		return []any{&w.Agent, &w.ID, &w.version, &w.State, &w.Opened, &w.NotBefore, &w.Failures, &w.Attempt,
			&w.Decision, &w.Note, (*[]byte)(&w.Data)}
	}, `SELECT agent, id, version, state, opened, not_before, failures, attempt, decision, note, data
		FROM work WHERE `+where, args...)
}

// AddWork opens work under each id that has none yet, and forgets work that ended over 30 days ago. It returns the
// work that the other ids have.
func (s *State) AddWork(ctx context.Context, ids ...string) (earlier []Work, err error) {
	return s.addWork(ctx, "{}", ids...)
}

// StartWork is [State.AddWork] for one id, whose work has its data from the start. It reports whether the id is new.
func (s *State) StartWork(ctx context.Context, id string, data any) (started bool, err error) {
	masked, err := s.masked(ctx, data)
	if err != nil {
		return false, err
	}
	earlier, err := s.addWork(ctx, string(masked), id)
	return err == nil && len(earlier) == 0, err
}

func (s *State) addWork(ctx context.Context, data string, ids ...string) (earlier []Work, err error) {
	err = s.write(ctx, func(t *store.Tx) error {
		earlier = nil
		t.Exec(`DELETE FROM work WHERE agent = ? AND state IN (?, ?) AND updated < ? AND id NOT LIKE ?`,
			s.agent, WorkDone, WorkClosed, t.Now.Add(-keepFinished), ItemPrefix+"%")
		for _, id := range ids {
			earlier = append(earlier, readWork(t, `agent = ? AND id = ?`, s.agent, id)...)
			t.Exec(`INSERT INTO work VALUES (?1, ?2, (SELECT coalesce(max(position), 0) + 1 FROM work), 0, ?3, ?4, ?4,
				0, 0, 0, '', '', ?5) ON CONFLICT DO NOTHING`, s.agent, id, WorkOpen, t.Now, data)
		}
		return nil
	})
	return earlier, err
}

// WithoutWork returns those of the ids that have no work yet.
func (s *State) WithoutWork(ctx context.Context, ids []string) ([]string, error) {
	return read(ctx, s.db, func(t *store.Tx) []string {
		return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
			return t.Row(`SELECT id FROM work WHERE agent = ? AND id = ?`, s.agent, id).Scan(&id)
		})
	})
}

// OpenWork returns the ids of the agent's open work in the order in which it was added.
func (s *State) OpenWork(ctx context.Context) ([]string, error) {
	return read(ctx, s.db, func(t *store.Tx) []string {
		return store.Column[string](t, `SELECT id FROM work WHERE agent = ? AND state = ? ORDER BY position`,
			s.agent, WorkOpen)
	})
}

// Work returns one piece of the agent's work, in whatever state. It is an error if there is none.
func (s *State) Work(ctx context.Context, id string) (Work, error) {
	return within(ctx, s.db.Read, func(t *store.Tx) (Work, error) { return s.work(t, id) })
}

func (s *State) work(t *store.Tx, id string) (Work, error) {
	found := readWork(t, `agent = ? AND id = ?`, s.agent, id)
	if len(found) == 0 {
		return Work{}, fmt.Errorf("there is no work %q", id)
	}
	return found[0], nil
}

// SaveWork stores w with the given data, unless it was saved since it was read: then it returns [ErrChanged].
// In both cases w is then what the ledger has, with credentials masked.
func (s *State) SaveWork(ctx context.Context, w *Work, data any) error {
	masked, err := s.masked(ctx, []any{w.Note, data})
	if err != nil {
		return err
	}
	var note string
	var stored json.RawMessage
	if err := json.Unmarshal(masked, &[]any{&note, &stored}); err != nil {
		return err
	}
	var changed int64
	now, err := within(ctx, s.write, func(t *store.Tx) (Work, error) {
		changed = t.Change(`UPDATE work SET version = version + 1, state = ?, updated = ?, not_before = ?, failures = ?,
			decision = ?, note = ?, data = ? WHERE agent = ? AND id = ? AND version = ?`,
			w.State, t.Now, w.NotBefore, w.Failures, w.Decision, note, string(stored), s.agent, w.ID, w.version)
		return s.work(t, w.ID)
	})
	if err != nil {
		return err
	}
	*w = now
	if changed == 0 {
		return ErrChanged
	}
	return nil
}

// Retry reopens closed work, named by its own id or by that of a decision in its run. It refuses if a write in that
// run happened or may have.
func (l *Ledger) Retry(ctx context.Context, id string, act Act) (w Work, err error) {
	err = l.act(ctx, &act, func(t *store.Tx) error {
		r, _ := t.Decision(id)
		found := readWork(t, `id = ? OR (agent = ? AND id = ?)`, id, r.Owner, r.Decision.Run)
		switch {
		case len(found) == 0 && r.Decision.ID != "":
			return fmt.Errorf("decision %s belongs to no agent's work, so there is nothing to reopen", id)
		case len(found) != 1:
			return fmt.Errorf("%q names no single piece of work: `writ status` lists closed work", id)
		}
		w = found[0]
		var write string
		if t.Row(`SELECT id FROM allowed WHERE owner = ? AND run = ? AND writes AND outcome != ?`,
			w.Agent, w.ID, action.Failed).Scan(&write) {
			r, _ := t.Decision(write)
			return fmt.Errorf("the outcome of its write %s is %s, and a write is never made twice", write, r.Decision.Outcome)
		}
		if w.State != WorkClosed {
			return fmt.Errorf("work %q is %s, and only closed work can be reopened", w.ID, w.State)
		}
		t.Exec(`UPDATE work SET version = version + 1, state = ?1, opened = ?2, updated = ?2, not_before = 0,
			failures = 0, attempt = attempt + 1, note = 'reopened' WHERE agent = ?3 AND id = ?4`,
			WorkOpen, t.Now, w.Agent, w.ID)
		t.Append(store.TypeRetry, w.Agent+"/"+w.ID, act)
		w = readWork(t, `agent = ? AND id = ?`, w.Agent, w.ID)[0]
		return nil
	})
	return w, err
}

// ClosedWork returns the agent's work that was closed since a time, and whose data has somewhere a key with a string
// value: how much of it there is, and at most so many, newest first. Key and value must be plain words.
func (s *State) ClosedWork(
	ctx context.Context, since time.Time, key, value string, most int,
) (work []Work, count int, err error) {
	const those = `agent = ? AND state = ? AND updated >= ? AND data LIKE ?`
	args := []any{s.agent, WorkClosed, since, `%"` + key + `":"` + value + `"%`}
	err = s.db.Read(ctx, func(t *store.Tx) error {
		if t.Row(`SELECT count(*) FROM work WHERE `+those, args...).Scan(&count); count > 0 {
			work = readWork(t, those+` ORDER BY updated DESC, position DESC LIMIT ?`, append(args, most)...)
		}
		return nil
	})
	return work, count, err
}
