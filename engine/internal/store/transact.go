package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrDiscard undoes a transaction without failing it, when the function given to [DB.Write] returns it.
var ErrDiscard = errors.New("discard the transaction")

// A batch gives the lock up after so many writers or so long, so that other processes get their turn.
const (
	batchSize = 32
	batchTime = 20 * time.Millisecond
)

// A batch is one transaction of the database. The writers that queue while it is open join it one after the other,
// each behind a savepoint, and share its commit. None of them returns before that.
type batch struct {
	ctx    context.Context
	cancel context.CancelFunc
	begun  time.Time

	joined int
	head   savedHead // after the last writer whose work is kept
	done   chan struct{}
	err    error
}

// Write runs do under the ledger's write lock and commits durably. After an error from the commit itself, what do
// wrote may be stored or not, so a caller acts only on success.
func (db *DB) Write(ctx context.Context, do func(*Tx) error) error {
	b, err := db.join(ctx)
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

func (db *DB) join(ctx context.Context) (*batch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	seen := db.writer.failed.Load()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case b := <-db.next:
		return b, nil
	case db.writer.turn <- struct{}{}:
	}
	// Once begun, a transaction runs to its end: a cancelled commit would leave its caller in doubt.
	b := &batch{done: make(chan struct{})}
	b.ctx, b.cancel = db.dialect.bound(context.WithoutCancel(ctx))
	if err := db.writer.begin(b.ctx, db.dialect, db.dialect.syntax().write, seen); err != nil {
		b.cancel()
		<-db.writer.turn
		return nil, err
	}
	b.begun = time.Now()
	return b, nil
}

// writeIn runs do, and then passes the batch on or ends it, also after a panic.
func (db *DB) writeIn(b *batch, do func(*Tx) error) (err error) {
	t := &Tx{ctx: b.ctx, db: db, conn: db.writer.conn}
	frame := *t // for the batch's own statements: if one of them fails, all of it does
	b.joined++
	if b.joined > 1 {
		frame.run(`SAVEPOINT writer`)
	}
	kept := false
	defer func() {
		if !kept && b.joined > 1 {
			frame.run(`ROLLBACK TO writer`)
		}
		if frame.err != nil || !kept && b.joined == 1 {
			db.writer.rollBack(b.ctx, t.err != nil)
			db.end(b, frame.err)
			return
		}
		db.passOn(b)
	}()
	if frame.err == nil {
		err = t.writeAtHead(do, b.joined == 1)
		kept = err == nil
	}
	if kept {
		b.head = t.savedHead()
	}
	return err
}

// writeAtHead records what the side files call for, and then runs do. The first writer of a transaction checks the
// head file for those that follow.
func (t *Tx) writeAtHead(do func(*Tx) error, first bool) error {
	var saved savedHead
	if first {
		saved = t.db.side.loadHead()
	}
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
		return t.writeAtHead(do, true)
	})
	if err == nil {
		db.side.saveHead(head)
	}
	return err
}

func (db *DB) passOn(b *batch) {
	if b.joined < batchSize && time.Since(b.begun) < batchTime {
		select {
		case db.next <- b:
			return
		default:
		}
	}
	t := &Tx{ctx: b.ctx, db: db, conn: db.writer.conn, err: db.injected(false)}
	t.run(`COMMIT`)
	if t.err == nil {
		t.Fail(db.injected(true))
	}
	if t.err != nil {
		db.writer.drop()
		t.err = fmt.Errorf("its commit was not confirmed: %w", t.err)
	} else {
		db.side.saveHead(b.head)
	}
	db.end(b, t.err)
}

func (db *DB) end(b *batch, err error) {
	b.err = err
	b.cancel()
	close(b.done)
	<-db.writer.turn
}

// Read runs do on a snapshot. Other readers in this process wait for it, and writers do not.
func (db *DB) Read(ctx context.Context, do func(*Tx) error) error {
	saved := db.side.loadHead() // before the snapshot, which it must not be ahead of
	return db.read(ctx, func(t *Tx) error {
		return t.atHead(func(t *Tx) error {
			t.checkSideFiles(saved)
			return do(t)
		})
	})
}

func (db *DB) read(ctx context.Context, do func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	seen := db.reader.failed.Load()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case db.reader.turn <- struct{}{}:
		defer func() { <-db.reader.turn }()
	}
	ctx, cancel := db.dialect.bound(context.WithoutCancel(ctx))
	defer cancel()
	if err := db.reader.begin(ctx, db.dialect, db.dialect.syntax().read, seen); err != nil {
		return err
	}
	t := &Tx{ctx: ctx, db: db, conn: db.reader.conn}
	defer func() { db.reader.rollBack(ctx, t.err != nil) }()
	err := do(t)
	return cmp.Or(t.err, err)
}

// ReadLong is [DB.Read] for a long job. It holds nobody up, and ends when ctx does.
func (db *DB) ReadLong(ctx context.Context, do func(*Tx) error) error {
	return db.onOwnConn(ctx, db.dialect.syntax().read, func(t *Tx) error { return t.atHead(do) })
}

// onOwnConn runs a transaction on a connection of its own.
func (db *DB) onOwnConn(ctx context.Context, begin string, do func(*Tx) error) error {
	c, err := db.dialect.connect(ctx, true)
	if err != nil {
		return db.dialect.explain(err)
	}
	defer func() { _ = c.close() }() // the commit is durable by then, or else this undoes the transaction
	t := &Tx{ctx: ctx, db: db, conn: c}
	t.run(begin)
	if t.err == nil {
		t.Fail(do(t))
	}
	t.run(`COMMIT`)
	if t.err != nil {
		return cmp.Or(ctx.Err(), t.err)
	}
	return nil
}

// atHead reads the head and the clock, and runs do.
func (t *Tx) atHead(do func(*Tx) error) error {
	t.readHead()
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

func (t *Tx) readHead() {
	var last time.Time
	if !t.Row(`SELECT seq, hash, at, stopped, pruned, id, moved, arrived, `+t.db.dialect.syntax().clock+` FROM head`).
		Scan(&t.seq, &t.hash, &last, &t.Stopped, &t.Pruned, &t.id, &t.moved, &t.arrived, &t.Now) {
		t.Fail(errors.New("the ledger has lost its head row: " + restoreHint))
	}
	if t.db.now != nil {
		t.Now = t.db.now()
	} else if t.Now.IsZero() {
		t.Now = time.Now()
	}
	t.Now = t.Now.UTC().Truncate(time.Microsecond)
	if t.Now.Before(last) {
		t.Now, t.Behind = last, last.Sub(t.Now)
	}
}

const restoreHint = "put it aside, and run `writ ledger restore` with a backup"
