package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"
)

// The errors that package ledger passes on.
var (
	ErrNotFound = errors.New("not found")
	ErrSettled  = errors.New("so nothing was changed")
)

// A Tx is one transaction. Its first error sticks: later statements do nothing, and the transaction is undone and
// returns that error. So its methods return none, and nothing that they read may be acted on before it has ended.
type Tx struct {
	Now     time.Time     // the clock, but never before the last record
	Behind  time.Duration // how far the clock is behind the last record
	Stopped bool
	Pruned  int64 // up to this place in the chain, payloads may have been dropped

	ctx  context.Context
	db   *DB
	conn *conn
	err  error

	// The rest of the head row.
	seq             int64
	hash, id, moved string
	arrived         bool

	unrecorded []unrecorded
}

// Fail makes err the transaction's error, unless it has one.
func (t *Tx) Fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// check is Fail for an error of the database's.
func (t *Tx) check(err error) { t.Fail(t.db.dialect.explain(err)) }

// Err returns the transaction's error.
func (t *Tx) Err() error { return t.err }

// run runs statements of the dialect's own, as they are.
func (t *Tx) run(statements string) {
	if t.err == nil {
		_, err := t.conn.ExecContext(t.ctx, statements)
		t.check(err)
	}
}

// statement prepares each query once, and puts args in their stored form. It returns nil once the transaction has
// failed.
func (t *Tx) statement(query string, args []any) *sql.Stmt {
	if t.err != nil {
		return nil
	}
	for i, arg := range args {
		if at, ok := arg.(time.Time); ok && at.IsZero() {
			args[i] = 0
		} else if ok {
			args[i] = at.UnixMicro()
		}
	}
	t.db.dialect.encode(args)
	stmt, ok := t.conn.prepared[query]
	if !ok {
		var err error
		stmt, err = t.conn.PrepareContext(t.ctx, t.db.dialect.rewrite(query, args))
		t.check(err)
		if err == nil {
			t.conn.prepared[query] = stmt
		}
	}
	return stmt
}

// Exec runs a statement and returns the number of rows that it changed. Here and in queries, a time.Time is stored
// as microseconds, and the zero time as 0.
func (t *Tx) Exec(query string, args ...any) int64 {
	if t.err == nil {
		t.Fail(t.db.injected(false))
	}
	args = slices.Clone(args)
	stmt := t.statement(query, args)
	if stmt == nil {
		return 0
	}
	result, err := stmt.ExecContext(t.ctx, args...)
	t.check(err)
	if err != nil {
		return 0
	}
	n, err := result.RowsAffected()
	t.Fail(cmp.Or(err, t.db.injected(false)))
	return n
}

// A Row is one row of a query's answer, or none.
type Row struct {
	t    *Tx
	scan func(...any) error
}

// Row runs a query for one row.
func (t *Tx) Row(query string, args ...any) Row {
	args = slices.Clone(args)
	stmt := t.statement(query, args)
	if stmt == nil {
		return Row{t, func(...any) error { return t.err }}
	}
	return Row{t, stmt.QueryRowContext(t.ctx, args...).Scan}
}

// Rows runs a query and yields its rows. No other statement may run until the loop has ended.
func (t *Tx) Rows(query string, args ...any) func(yield func(Row) bool) {
	return func(yield func(Row) bool) {
		args := slices.Clone(args)
		stmt := t.statement(query, args)
		if stmt == nil {
			return
		}
		rows, err := stmt.QueryContext(t.ctx, args...)
		t.check(err)
		if err != nil {
			return
		}
		defer func() { t.check(cmp.Or(rows.Err(), rows.Close())) }()
		for t.err == nil && rows.Next() {
			if !yield(Row{t, rows.Scan}) {
				return
			}
		}
	}
}

// Collect runs a query and returns a T for each row. Fields says where in a T the columns go.
func Collect[T any](t *Tx, fields func(*T) []any, query string, args ...any) (all []T) {
	for row := range t.Rows(query, args...) {
		var v T
		row.Scan(fields(&v)...)
		all = append(all, v)
	}
	return all
}

// Column is [Collect] for a query of one column.
func Column[T any](t *Tx, query string, args ...any) []T {
	return Collect(t, func(v *T) []any { return []any{v} }, query, args...)
}

// Scan reads the row and reports whether there was one.
func (r Row) Scan(into ...any) bool {
	for i, p := range into {
		if at, ok := p.(*time.Time); ok {
			into[i] = (*microseconds)(at)
		}
	}
	err := r.scan(into...)
	if !errors.Is(err, sql.ErrNoRows) {
		r.t.check(err)
	}
	r.t.db.dialect.decode(into)
	return err == nil
}

type microseconds time.Time

func (m *microseconds) Scan(value any) error {
	var n sql.NullInt64
	err := n.Scan(value)
	*m = (microseconds{})
	if n.Int64 != 0 {
		*m = microseconds(time.UnixMicro(n.Int64).UTC())
	}
	return err
}
