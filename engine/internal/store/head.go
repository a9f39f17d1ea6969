package store

import (
	"cmp"
	"errors"
	"time"
)

const restoreHint = "put it aside, and run `writ ledger restore` with a backup"

func (t *Tx) headQuery() statement {
	var now time.Time
	if t.db.now != nil {
		now = t.db.now()
	} else if !t.db.dialect.syntax().server {
		now = time.Now()
	}
	return statementOf(t.db.headSQL, []any{now})
}

func headSQL(d dialect) string {
	return `SELECT seq, hash, stopped, pruned, id, moved, arrived, ` + d.syntax().now + ` FROM head`
}

// readHead reads the head and the clock.
func (t *Tx) readHead() {
	s := t.headQuery()
	t.takeHead([][]any{t.Row(s.sql, s.args...).values})
}

func (t *Tx) takeHead(rows [][]any) {
	var behind int64
	if len(rows) == 0 ||
		!(Row{t, rows[0]}).Scan(&t.seq, &t.hash, &t.Stopped, &t.Pruned, &t.id, &t.moved, &t.arrived, &t.Now, &behind) {
		t.Fail(errors.New("the ledger has lost its head row: " + restoreHint))
	}
	t.Behind = time.Duration(max(0, behind)) * time.Microsecond
}

// atHead runs do, unless the head that was read says that this is not the ledger to use.
func (t *Tx) atHead(do func(*Tx) error) error {
	if t.moved != "" {
		return t.gone()
	} else if t.err != nil {
		return t.err
	}
	// Where a ledger is lost, another process may make a new one, in which every limit has room.
	if id := t.id; !t.db.id.CompareAndSwap(nil, &id) && *t.db.id.Load() != id {
		return errors.New("another ledger has taken its place: put the old one back or restore it, " +
			"or restart this process to go on with the new one")
	}
	err := do(t)
	return cmp.Or(t.err, err)
}
