package ledger

import (
	"context"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

// A Settlement says who recorded the finding on a write with an unknown outcome, or revoked a remembered approval,
// when, and with what note.
type Settlement struct {
	Act
	At time.Time `json:"at"`
}

func settlement(t *store.Tx, d action.Decision) *Settlement {
	var s Settlement
	if d.Finding == "" || !t.Payload(store.TypeFinding, d.ID, &s.Act) {
		return nil
	}
	t.Row(`SELECT at FROM records WHERE ref = ? AND type = ?`, d.ID, store.TypeFinding).Scan(&s.At)
	return &s
}

const unsettled = ` FROM allowed WHERE (outcome = ? OR (outcome = ? AND writes AND lease < ?)) AND finding = ''`

// UnknownWrites returns the writes that may have happened and have no finding, newest first: at most so many, after
// skipping some.
func (l *Ledger) UnknownWrites(ctx context.Context, skip, most int) ([]Entry, error) {
	return read(ctx, l.db(), func(t *store.Tx) []Entry { return unknownWrites(t, skip, most) })
}

func unknownWrites(t *store.Tx, skip, most int) (writes []Entry) {
	for _, id := range store.Column[string](t, `SELECT id`+unsettled+` ORDER BY lease DESC, id LIMIT ? OFFSET ?`,
		action.Unknown, action.Started, t.Now, most, skip) {
		r, _ := t.Decision(id)
		writes = append(writes, newEntry(t, r, 0))
	}
	return writes
}

func countUnknownWrites(t *store.Tx) (count int) {
	t.Row(`SELECT count(*)`+unsettled, action.Unknown, action.Started, t.Now).Scan(&count)
	return count
}
