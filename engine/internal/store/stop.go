package store

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// An Act says who changed something, and why.
type Act struct {
	By   string `json:"by"`
	Via  string `json:"via,omitempty"`
	Note string `json:"note,omitempty"`
}

// An unrecorded is a record that the side files call for, and that the next commit adds to the chain.
type unrecorded struct {
	kind string
	act  Act
}

// Forgotten says what a ledger no longer knows after it has gone back to an earlier state.
const Forgotten = "limits have room again, a write can be made again under its key, " +
	"and spent approvals, revoked tokens and agents that were stopped by name work again"

// checkSideFiles stops agents if the stop file is there, or if the ledger is behind the head file.
func (t *Tx) checkSideFiles(saved savedHead) {
	if t.db.side.stopped() && !t.Stopped {
		t.unrecorded = append(t.unrecorded, unrecorded{TypeStop, t.db.side.readStop()})
	}
	if t.behind(saved) {
		act := Act{By: "writ", Note: fmt.Sprintf("the ledger was replaced by an older copy or by another ledger: "+
			"it had reached record %d, which this one lacks. So %s", saved.Records, Forgotten)}
		t.unrecorded = append(t.unrecorded, unrecorded{TypeRestore, act}, unrecorded{TypeStop, act})
	}
	t.Stopped = t.Stopped || len(t.unrecorded) > 0
}

func (t *Tx) behind(saved savedHead) bool {
	if saved.Chain == t.Head() || t.hasRecord(saved.Chain) {
		return false
	}
	// Each host of a fleet has a head file, and one stop is enough for them all.
	return saved.ID != t.id ||
		!t.Row(`SELECT 1 FROM records WHERE ref = '' AND type = ? AND at > ?`, TypeRestore, saved.At).Scan(new(int))
}

// hasRecord reports whether this chain begins with another.
func (t *Tx) hasRecord(c Chain) bool {
	return c.Records == 0 || t.Row(`SELECT 1 FROM records WHERE seq = ? AND hash = ?`, c.Records, c.Hash).Scan(new(int))
}

func (t *Tx) recordUnrecorded() {
	for _, u := range t.unrecorded {
		t.widen()
		if u.kind == TypeStop {
			t.SetKillSwitch(TypeStop, u.act)
		} else {
			t.Append(u.kind, "", u.act)
		}
	}
	t.unrecorded = nil
}

// SetKillSwitch turns the kill switch with a record of [TypeStop] or [TypeResume].
func (t *Tx) SetKillSwitch(kind string, act Act) {
	t.Exec(`UPDATE head SET stopped = ?`, kind == TypeStop)
	t.Append(kind, "", act)
}

// A Stop is one turning on of the kill switch.
type Stop struct {
	Seq int64 // the place of its record, or the place that this will get
	At  time.Time
	Act
	Restored bool // the ledger had gone back to an earlier state
}

// LastStop returns the latest stop, which is in force if [Tx.Stopped] is set.
func (t *Tx) LastStop() (s Stop) {
	if n := len(t.unrecorded); n > 0 {
		return Stop{t.seq + int64(n), t.Now, t.unrecorded[n-1].act, n > 1}
	}
	t.Row(`SELECT seq, at FROM records WHERE ref = '' AND type = ? ORDER BY seq DESC LIMIT 1`, TypeStop).
		Scan(&s.Seq, &s.At)
	t.PayloadAt(s.Seq, &s.Act)
	s.Restored = t.Row(`SELECT 1 FROM records WHERE seq = ? AND type = ?`, s.Seq-1, TypeRestore).Scan(new(int))
	return s
}

// StopFileExists reports whether agents were stopped through the stop file. It takes no lock.
func (db *DB) StopFileExists() bool { return db.side.stopped() }

// ErrStopUnrecorded means that agents are stopped, and that the record will say so once it can be written.
var ErrStopUnrecorded = errors.New("the record will have this stop once it can be written")

// stopWait is how long a stop that is already in force waits to be recorded.
const stopWait = 2 * time.Second

// StopAt is [DB.Stop] for a ledger that is not open, and perhaps cannot be. It returns [ErrNotFound] if there is none.
func StopAt(ctx context.Context, p Place, act Act) error {
	db, err := dbAt(p)
	if err != nil {
		return err
	}
	found, err := db.prepare(ctx, false)
	if err == nil && found < format { // a process of an earlier release does not look for the stop file
		db.side.stop = ""
	}
	if !errors.Is(err, ErrNotFound) {
		err = db.Stop(ctx, act)
	}
	return errors.Join(err, db.Close())
}

// Stop turns the kill switch on. With a stop file that needs no lock, and if only the record fails, the error wraps
// [ErrStopUnrecorded]. After any other error agents still run.
func (db *DB) Stop(ctx context.Context, act Act) error {
	act.Note = db.Mask(ctx, act.Note)
	var earlier Stop
	_ = db.Read(ctx, func(t *Tx) error { // a ledger that cannot be read is stopped all the same
		earlier = t.LastStop()
		return nil
	})
	record := func(t *Tx) error {
		// Whoever saw the stop file first has recorded it.
		if last := t.LastStop(); !t.Stopped || last.Seq == earlier.Seq || last.Act != act {
			t.SetKillSwitch(TypeStop, act)
		}
		return nil
	}
	if db.side.writeStop(act) != nil {
		err := db.writeOnOwnConn(ctx, record)
		if db.dialect.locked(err) { // PostgreSQL ends a silent holder's session after as long as this has waited
			err = db.writeOnOwnConn(ctx, record)
		}
		if db.dialect.locked(err) {
			err = fmt.Errorf("%w; %s", err, db.lockHolder(ctx))
		}
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, stopWait)
	defer cancel()
	err := db.writeOnOwnConn(waiting, record)
	if _, moved := errors.AsType[movedError](err); err == nil || moved {
		return err
	} else if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("another process holds the ledger's lock")
	}
	return fmt.Errorf("%w: %w", ErrStopUnrecorded, err)
}

// lockHolder says which process has the write lock, or how to find out.
func (db *DB) lockHolder(ctx context.Context) string {
	holder := "its holder cannot be named"
	_ = db.readAny(ctx, func(t *Tx) error {
		t.Row(db.dialect.syntax().holder).Scan(&holder)
		return nil
	})
	return holder
}

// Resume turns the kill switch off, unless check objects.
func (db *DB) Resume(ctx context.Context, act Act, check func(*Tx) error) error {
	act.Note = db.Mask(ctx, act.Note)
	if err := db.flushSideFiles(ctx); err != nil {
		return err
	}
	return db.Write(ctx, func(t *Tx) error {
		if err := check(t); err != nil {
			return err
		}
		t.SetKillSwitch(TypeResume, act)
		// The file goes under the lock, or the next writer would take it for a new stop. If the commit then fails, the
		// recorded stop stands.
		return remove(db.side.stop)
	})
}

// flushSideFiles records what the side files call for, if anything.
func (db *DB) flushSideFiles(ctx context.Context) error {
	var due bool
	_ = db.Read(ctx, func(t *Tx) error { // the caller's own transaction reports a ledger that cannot be read
		due = len(t.unrecorded) > 0
		return nil
	})
	if !due {
		return nil
	}
	return db.Write(ctx, func(*Tx) error { return nil })
}
