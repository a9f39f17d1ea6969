package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// ErrDiscard undoes a transaction without failing it, when the function given to [DB.Write] returns it.
var ErrDiscard = errors.New("discard the transaction")

// A batch gives the lock up after so many writers or so long, so that other processes get their turn.
const (
	batchSize = 64
	batchTime = 20 * time.Millisecond
)

// A batch is one transaction of the database. In SQLite, the writers that queue while it is open join it one after the
// other, each behind a savepoint, and share its commit. None of them returns before that.
type batch struct {
	first  *Tx
	saved  savedHead // as it began
	cancel context.CancelFunc
	begun  time.Time

	joined int
	head   savedHead // after the last writer whose work is kept
	done   chan struct{}
	err    error
}

// Write runs do under the ledger's write lock and commits durably. After an error from the commit itself, what do
// wrote may be stored or not, so a caller acts only on success.
func (db *DB) Write(ctx context.Context, do func(*Tx) error) error { return db.write(ctx, nil, do) }

func (db *DB) write(ctx context.Context, p *Plan, do func(*Tx) error) error {
	seen := db.writers.failed.Load()
	if lane := db.laneOf(p); lane != nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case lane <- struct{}{}:
			defer func() { <-lane }()
		}
	}
	b, err := db.join(ctx, p, seen)
	for errors.Is(err, errParked) {
		b, err = db.join(ctx, p, seen)
	}
	if err != nil {
		return err
	}
	err = db.writeIn(b, do)
	<-b.done
	if errors.Is(err, ErrDiscard) {
		err = nil
	}
	return cmp.Or(err, b.err) // even what was only read may have come from a writer whose commit failed
}

func (db *DB) join(ctx context.Context, p *Plan, seen *error) (*batch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case b := <-db.next:
		return b, nil
	case db.writers.turns <- struct{}{}:
	}
	// Once begun, a transaction runs to its end: a cancelled commit would leave its caller in doubt.
	b := &batch{done: make(chan struct{}), saved: db.side.loadHead()} // before the head, which it must not be ahead of
	ctx, b.cancel = db.dialect.bound(context.WithoutCancel(ctx))
	_, err := db.writers.begin(ctx, seen, func(c conn) error {
		b.first = &Tx{ctx: ctx, db: db, conn: c}
		return b.first.beginWrite(p, b.saved)
	})
	if err != nil {
		b.cancel()
		return nil, err
	}
	b.begun = time.Now()
	return b, nil
}

func (t *Tx) beginWrite(p *Plan, saved savedHead) error {
	write := t.db.dialect.syntax().write
	if p == nil || !t.db.dialect.syntax().server {
		if err := t.open(write); err != nil {
			return err
		}
		return t.readAhead(saved)
	}
	// A server's connection puts all of these off but the reading.
	t.mode, t.plan = confined, p
	if err := t.open(opening{begin: write.begin}); err != nil || !p.blind {
		return cmp.Or(err, p.lock(t), t.readAhead(saved))
	}
	err := cmp.Or(t.readAhead(saved), p.lock(t), t.conn.exec(t.ctx, statement{sql: notMoved}))
	if t.Behind > time.Second { // an operator may reset the clock before it has its locks
		t.widen()
	}
	return err
}

func (t *Tx) open(o opening) error {
	if err := t.conn.begin(t.ctx, o.begin); err != nil || o.lock == "" {
		return err
	}
	return t.conn.exec(t.ctx, statement{sql: o.lock})
}

// writeIn runs do, and then passes the batch on or ends it, also after a panic.
func (db *DB) writeIn(b *batch, do func(*Tx) error) (err error) {
	t, saved := b.first, b.saved
	frame := &Tx{ctx: t.ctx, db: db, conn: t.conn} // for the batch's own statements: if one fails, all of it does
	if b.joined++; b.joined > 1 {
		t, saved = &Tx{ctx: t.ctx, db: db, conn: t.conn}, savedHead{} // the first has checked the head file
		frame.check(t.conn.exec(t.ctx, statement{sql: `SAVEPOINT writer`}))
		t.readHead()
	}
	kept := false
	defer func() {
		if !kept && b.joined > 1 && frame.err == nil {
			frame.check(t.conn.exec(t.ctx, statement{sql: `ROLLBACK TO writer`}))
		}
		if frame.err != nil || !kept && b.joined == 1 {
			db.end(b, frame.err, t.rollBack())
			return
		}
		db.passOn(b)
	}()
	if frame.err == nil {
		err = t.writeAtHead(saved, do)
		kept = err == nil
	}
	if kept {
		b.head = t.savedHead()
	}
	return err
}

// rollBack ends the transaction, and reports whether its connection is sound.
func (t *Tx) rollBack() bool {
	return t.conn.rollBack(t.ctx) == nil && (t.err == nil || errors.Is(t.err, errWiden))
}

// writeAtHead records what the side files call for, and then runs do.
func (t *Tx) writeAtHead(saved savedHead, do func(*Tx) error) error {
	return t.atHead(func(t *Tx) error {
		t.checkSideFiles(saved)
		t.recordUnrecorded()
		return do(t)
	})
}

// writeOnOwnConn is [DB.Write] on a connection of its own, and waits for the lock no longer than ctx lasts.
func (db *DB) writeOnOwnConn(ctx context.Context, do func(*Tx) error) error {
	var head savedHead
	err := db.onOwnConn(ctx, db.dialect.syntax().write, func(t *Tx) error {
		defer func() { head = t.savedHead() }()
		saved := db.side.loadHead()
		t.readHead()
		return t.writeAtHead(saved, do)
	})
	if err == nil {
		db.side.saveHead(head)
	}
	return err
}

func (db *DB) passOn(b *batch) {
	if !db.dialect.syntax().server && b.joined < batchSize && time.Since(b.begun) < batchTime {
		select {
		case db.next <- b:
			return
		default:
		}
	}
	t := &Tx{ctx: b.first.ctx, db: db, conn: b.first.conn, err: db.injected(false)}
	if b.first.mode == confined { // only the server knows where its records come to stand
		t.commit(statement{sql: `SELECT seq, hash, at FROM head`}, &b.head.Records, &b.head.Hash, &b.head.At)
	} else {
		t.commit(statement{})
	}
	if t.err == nil {
		t.Fail(db.injected(true))
	}
	if t.err == nil {
		db.side.saveHead(b.head)
	} else if !undone(t.err) {
		t.err = fmt.Errorf("its commit was not confirmed: %w", t.err)
	}
	db.end(b, t.err, t.err == nil)
}

// commit first reads a row, unless that statement is empty.
func (t *Tx) commit(last statement, into ...any) {
	if t.err == nil {
		all := slices.DeleteFunc([]statement{last, {sql: commit}}, func(s statement) bool { return s.sql == "" })
		_, err := t.conn.query(t.ctx, all, func(_ int, row []any) bool { return Row{t, row}.Scan(into...) })
		t.check(err)
	}
}

const commit = `COMMIT`

func (db *DB) end(b *batch, err error, sound bool) {
	b.err = err
	b.cancel()
	close(b.done)
	db.writers.end(b.first.conn, sound)
}

// Read runs do on a snapshot. Other readers in this process may wait for it, and writers do not.
func (db *DB) Read(ctx context.Context, do func(*Tx) error) error {
	return db.readAs(ctx, whole, nil, do)
}

func (db *DB) readAs(ctx context.Context, m mode, p *Plan, do func(*Tx) error) error {
	saved := db.side.loadHead() // before the snapshot, which it must not be ahead of
	return db.read(ctx, func(t *Tx) error {
		t.mode, t.plan = m, p
		return t.readAhead(saved)
	}, func(t *Tx) error {
		return t.atHead(func(t *Tx) error {
			t.checkSideFiles(saved)
			return do(t)
		})
	})
}

// read runs start and then do on a snapshot. Start is repeated on a new connection if it fails on an old one.
func (db *DB) read(ctx context.Context, start, do func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	seen := db.readers.failed.Load()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case db.readers.turns <- struct{}{}:
	}
	bounded, cancel := db.dialect.bound(context.WithoutCancel(ctx))
	defer cancel()
	var t *Tx
	if _, err := db.readers.begin(bounded, seen, func(c conn) error {
		t = &Tx{ctx: bounded, db: db, conn: c}
		return cmp.Or(t.open(db.dialect.syntax().read), start(t))
	}); errors.Is(err, errParked) {
		return db.read(ctx, start, do)
	} else if err != nil {
		return err
	}
	defer func() { db.readers.end(t.conn, t.rollBack()) }()
	err := do(t)
	return cmp.Or(t.err, err)
}

// readAny is [DB.Read] for a database that may be no ledger, or one that has moved.
func (db *DB) readAny(ctx context.Context, do func(*Tx) error) error {
	return db.read(ctx, func(t *Tx) error {
		_, err := t.conn.query(t.ctx, []statement{{sql: `SELECT 1`}}, nil)
		return err
	}, do)
}

// ReadLong is [DB.Read] for a long job. It holds nobody up, and ends when ctx does.
func (db *DB) ReadLong(ctx context.Context, do func(*Tx) error) error {
	return db.onOwnConn(ctx, db.dialect.syntax().read, func(t *Tx) error {
		t.readHead()
		return t.atHead(do)
	})
}

// onOwnConn runs a transaction on a connection of its own.
func (db *DB) onOwnConn(ctx context.Context, o opening, do func(*Tx) error) error {
	c, err := db.dialect.connect(ctx, true)
	if err != nil {
		return db.dialect.explain(err)
	}
	defer func() { _ = c.close() }() // the commit is durable by then, or else this undoes the transaction
	t := &Tx{ctx: ctx, db: db, conn: c}
	t.check(t.open(o))
	if t.Row(`SELECT 1`); t.err == nil { // it has the lock
		t.Fail(do(t))
	}
	t.commit(statement{})
	if t.err != nil {
		return cmp.Or(ctx.Err(), t.err)
	}
	return nil
}
