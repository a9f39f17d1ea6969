package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"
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
	conn conn
	err  error

	// The rest of the head row.
	seq             int64
	hash, id, moved string
	arrived         bool

	unrecorded []unrecorded

	mode  mode
	plan  *Plan              // that it makes, or whose locks it has
	ahead map[string][][]any // the rows of the queries that were sent as it began, until it first writes
}

// Fail makes err the transaction's error, unless it has one.
func (t *Tx) Fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// check is Fail for an error of the database's.
func (t *Tx) check(err error) {
	if err != nil {
		t.Fail(t.db.dialect.explain(err))
	}
}

// Err returns the transaction's error.
func (t *Tx) Err() error { return t.err }

// run runs statements of the dialect's own, as they are.
func (t *Tx) run(statements string) {
	if t.err == nil {
		t.check(t.conn.script(t.ctx, statements))
	}
}

// statementOf puts args in their stored form: a time as microseconds, and the zero time as 0.
func statementOf(query string, args []any) statement {
	s := statement{query, make([]any, len(args))}
	for i, arg := range args {
		switch v := reflect.ValueOf(arg); {
		case v.Kind() == reflect.String:
			s.args[i] = v.String()
		case v.Kind() == reflect.Bool:
			s.args[i] = v.Bool()
		case v.CanInt():
			s.args[i] = v.Int()
		case arg.(time.Time).IsZero():
			s.args[i] = int64(0)
		default:
			s.args[i] = arg.(time.Time).UnixMicro()
		}
	}
	return s
}

// Exec runs a statement, at the latest when the transaction next reads or commits.
func (t *Tx) Exec(query string, args ...any) {
	t.write(func() error { return t.conn.exec(t.ctx, statementOf(query, args)) })
}

// Change runs a statement now, and returns the number of rows that it changed.
func (t *Tx) Change(query string, args ...any) (changed int64) {
	t.write(func() (err error) {
		changed, err = t.conn.query(t.ctx, []statement{statementOf(query, args)}, nil)
		return err
	})
	return changed
}

func (t *Tx) write(do func() error) {
	if t.mode == rehearsing || t.mode == trying || t.err != nil {
		return
	}
	t.ahead = nil
	if t.Fail(t.db.injected(false)); t.err == nil {
		t.check(do())
	}
	if t.err == nil {
		t.Fail(t.db.injected(false))
	}
}

// A Row is one row of a query's answer, or none.
type Row struct {
	t      *Tx
	values []any
}

// Row runs a query for one row.
func (t *Tx) Row(query string, args ...any) Row {
	for row := range t.Rows(query, args...) {
		return Row{t, append([]any{}, row.values...)}
	}
	return Row{}
}

// Rows runs a query and yields its rows. No other statement may run until the loop has ended.
func (t *Tx) Rows(query string, args ...any) func(yield func(Row) bool) {
	return func(yield func(Row) bool) {
		if rows, known := t.knownRows(query, args); known || t.err != nil {
			for _, row := range rows {
				if t.err != nil || !yield(Row{t, row}) {
					return
				}
			}
			return
		}
		_, err := t.conn.query(t.ctx, []statement{statementOf(query, args)}, func(_ int, row []any) bool {
			return yield(Row{t, row}) && t.err == nil
		})
		t.check(err)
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

// Scan reads the row and reports whether there was one. NULL is the zero value.
func (r Row) Scan(into ...any) bool {
	if r.values == nil {
		return false
	} else if len(into) != len(r.values) {
		r.t.Fail(fmt.Errorf("a row has %d columns, and not %d", len(r.values), len(into)))
		return false
	}
	for i, p := range into {
		if !assign(p, r.values[i]) {
			r.t.Fail(fmt.Errorf("it is damaged, since a %T stands where a %T belongs: %s", r.values[i], p, restoreHint))
			return false
		}
	}
	return true
}

func assign(into, value any) bool {
	to := reflect.ValueOf(into).Elem()
	to.SetZero()
	n, isInt := value.(int64)
	text, isText := value.(string)
	switch at, isTime := into.(*time.Time); {
	case value == nil, isTime && isInt && n == 0:
	case isTime && isInt:
		*at = time.UnixMicro(n).UTC()
	case isInt && to.CanInt():
		to.SetInt(n)
	case isInt && to.CanFloat():
		to.SetFloat(float64(n))
	case to.Kind() == reflect.Bool && !isText:
		to.SetBool(value == true || n != 0)
	case isText && to.Kind() == reflect.String:
		to.SetString(text)
	case isText && to.Kind() == reflect.Slice:
		to.SetBytes([]byte(text))
	default:
		return false
	}
	return true
}
