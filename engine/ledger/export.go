package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/writ-engine/writ/engine/internal/store"
)

// Export writes the history from a time on, or all of it for the zero time, as JSON lines, one a write, that a
// replay can read. It holds each policy input, and so is as private as the ledger.
//
// It writes from one snapshot, and holds nobody up. It begins no earlier than pruning has left the record whole.
func (l *Ledger) Export(ctx context.Context, w io.Writer, since time.Time) error {
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	return l.db().ReadLong(ctx, func(t *store.Tx) error {
		t.History(since, func(e store.Event[json.RawMessage]) error { return cmp.Or(ctx.Err(), lines.Encode(e)) })
		return nil
	})
}
