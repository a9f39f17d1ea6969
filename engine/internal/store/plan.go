package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"
)

// On a server, a transaction that has a plan locks only its agents and counters, and shares the write lock with others
// of its sort. It may then write the rows of those agents and counters, and append to the chain. Where it meets
// anything else, it is undone and runs again with the write lock to itself. So a wrong plan only costs time.
//
// The locks are taken in one order: agents and counters by their hashes, the write lock, and last the row of head,
// which an append has until the commit. A later lock is only tried.

// A Plan says whose rows a transaction will write, and what it will read.
type Plan struct {
	locks []int64
	reads []statement
	blind bool
}

// A mode is what a transaction may do.
type mode int

const (
	whole      mode = iota // anything, or anything but write if it is a snapshot
	confined               // what its plan allows
	trying                 // read a snapshot. What it writes is dropped, so it must not read that
	rehearsing             // nothing: it finds no row, and notes what is asked
)

// For returns the plan of a transaction that locks these agents. One that locks none may write only the row of an
// action that it carries out, and after an append what follows from that.
func For(agents ...string) *Plan {
	p := &Plan{}
	for _, agent := range agents {
		p.locks = append(p.locks, lockOf("agent", agent))
	}
	return p
}

// Blind says that nothing depends on what the transaction reads. It then has its locks only while it commits.
func (p *Plan) Blind() *Plan {
	p.blind = true
	return p
}

// Rehearse adds to a plan the queries and counters that do asks for. It uses no database.
func (db *DB) Rehearse(p *Plan, do func(*Tx)) *Plan {
	do(&Tx{db: db, mode: rehearsing, plan: p, Now: time.Now().UTC().Truncate(time.Microsecond)})
	return p
}

// Rehearsal reports whether the transaction is that of [DB.Rehearse].
func (t *Tx) Rehearsal() bool { return t.mode == rehearsing }

// laneOf returns the channel that lets only two transactions of a plan's first agent have a connection: one with the
// lock, and one that waits for it. So one agent's backlog leaves connections to the others.
func (db *DB) laneOf(p *Plan) chan struct{} {
	if p == nil || len(p.locks) == 0 || !db.dialect.syntax().server {
		return nil
	}
	lane, _ := db.lanes.LoadOrStore(p.locks[0], make(chan struct{}, 2))
	return lane.(chan struct{})
}

var errWiden = errors.New("the transaction needs the write lock to itself")

// WriteAs is [DB.Write] with a plan. It may run do twice.
func (db *DB) WriteAs(ctx context.Context, p *Plan, do func(*Tx) error) error {
	if err := db.write(ctx, p, do); !errors.Is(err, errWiden) {
		return err
	}
	return db.Write(ctx, do)
}

// Try is [DB.WriteAs] for a transaction that will be discarded. It takes no lock unless do must read what it writes.
func (db *DB) Try(ctx context.Context, p *Plan, do func(*Tx) error) error {
	if err := db.readAs(ctx, trying, p, do); !errors.Is(err, errWiden) {
		return err
	}
	return db.Write(ctx, func(t *Tx) error { return cmp.Or(do(t), ErrDiscard) })
}

// widen comes before a write that no plan allows, or that the transaction will read.
func (t *Tx) widen() {
	if t.mode == confined || t.mode == trying {
		t.Fail(errWiden)
	}
}

// lockCounter comes before each use of a counter, since any agents may share one.
func (t *Tx) lockCounter(key string) {
	if t.mode != confined && t.mode != rehearsing {
		return
	}
	lock, got := lockOf("counter", key), true
	if slices.Contains(t.plan.locks, lock) {
		return
	} else if t.mode == confined {
		t.Row(tryLock, lock).Scan(&got)
	}
	if t.plan.locks = append(t.plan.locks, lock); !got {
		t.widen()
	}
}

// lockOf may give two names one lock, which only makes them wait for each other.
func lockOf(sort, name string) int64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(sort + " " + name))
	return int64(hash.Sum64() >> 1)
}

func (p *Plan) lock(t *Tx) error {
	var list []string
	for _, lock := range slices.Compact(slices.Sorted(slices.Values(p.locks))) {
		list = append(list, strconv.FormatInt(lock, 10))
	}
	return errors.Join(t.conn.exec(t.ctx, statement{takeLocks, []any{"{" + strings.Join(list, ",") + "}"}}),
		t.conn.exec(t.ctx, statement{sql: shareLock}))
}

// A fromNow is an argument that stands for a time, in microseconds from a [Tx.Now] that is not known yet.
type fromNow int64

func (t *Tx) relative(query string, args []any) statement {
	s := statementOf(query, args)
	for i, arg := range args {
		if at, ok := arg.(time.Time); ok {
			s.args[i] = fromNow(at.UnixMicro() - t.Now.UnixMicro())
		}
	}
	return s
}

func (s statement) key() string { return fmt.Sprintf("%s%#v", s.sql, s.args) }

// knownRows answers a query that need not be sent.
func (t *Tx) knownRows(query string, args []any) (rows [][]any, known bool) {
	if t.mode == rehearsing && t.db.dialect.syntax().server {
		t.plan.reads = append(t.plan.reads, t.relative(query, args))
	} else if t.ahead != nil {
		rows, known = t.ahead[t.relative(query, args).key()]
	}
	return rows, known || t.mode == rehearsing
}

// readAhead reads the head, and in the same round trip all that the plan names.
func (t *Tx) readAhead(saved savedHead) error {
	all := []statement{t.headQuery()}
	if t.db.dialect.syntax().server {
		rehearsal := t.db.Rehearse(&Plan{}, func(t *Tx) { t.hasRecord(saved.Chain) })
		all = append(all, rehearsal.reads...)
		if t.plan != nil {
			all = append(all, t.plan.reads...)
		}
	}
	rows := make([][][]any, len(all))
	if _, err := t.conn.query(t.ctx, all, func(i int, row []any) bool {
		rows[i] = append(rows[i], slices.Clone(row))
		return true
	}); err != nil {
		return err
	}
	t.takeHead(rows[0])
	for i := 1; i < len(all); i++ {
		if i == 1 {
			t.ahead = map[string][][]any{}
		}
		t.ahead[all[i].key()] = rows[i]
	}
	return nil
}
