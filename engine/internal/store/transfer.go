package store

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/ncruces/go-sqlite3"
)

var errTaken = errors.New("there is a ledger in that place already, and none is ever overwritten: " +
	"put it aside, or name a new file or an empty schema")

// ReadCopy runs do on a file that [DB.Copy] wrote, and leaves it as it is.
func ReadCopy(ctx context.Context, path string, do func(*Tx) error) error {
	file, err := newSQLite(path)
	file.mode = "ro"
	if info, missing := os.Stat(path); err != nil || missing != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("there is no file %s: name one that `writ ledger backup` wrote", path)
	}
	return newDB(file, nil).onOwnConn(ctx, sqliteSyntax.read, func(t *Tx) error {
		if t.format() == 0 && t.err == nil {
			return fmt.Errorf("%s is empty: name a file that `writ ledger backup` wrote", path)
		}
		t.readHead()
		if t.err != nil {
			return t.err
		}
		return do(t)
	})
}

// receive runs do under the write lock of the ledger at a place. One that is new comes to be in that same
// transaction, so no process finds it empty and begins to count from nothing.
func receive(ctx context.Context, p Place, do func(*Tx) error) error {
	db, err := dbAt(p)
	if err != nil {
		return err
	}
	d := db.dialect
	if _, err = db.prepare(ctx, true); errors.Is(err, sqlite3.NOTADB) {
		err = errors.New("another file is in that place: name a new one, or put that one aside")
	} else if err == nil {
		err = db.onOwnConn(ctx, d.syntax().create, func(t *Tx) error {
			t.createTables()
			t.run(d.syntax().lock)
			if t.err != nil {
				return t.err
			}
			if t.empty() {
				t.migrateTables(t.format())
				t.Fail(db.side.removeHead())
			}
			return do(t)
		})
	}
	return errors.Join(err, db.Close())
}

// Restore verifies a copy, and fills the empty ledger at a source from it. That is left stopped, since it has forgotten
// all that came after the copy. Restore returns the copy's chain.
func Restore(ctx context.Context, path, known string, p Place, act Act) (c Chain, err error) {
	err = ReadCopy(ctx, path, func(from *Tx) error {
		if c, err = from.Verify(known); err != nil {
			return fmt.Errorf("the backup does not verify: %w", err)
		}
		return receive(ctx, p, func(to *Tx) error {
			if !to.empty() {
				return errTaken
			}
			act.Note = to.db.Mask(ctx, act.Note)
			err := to.fill(from)
			to.Append(TypeRestore, "", act)
			to.SetKillSwitch(TypeStop, act)
			return err
		})
	})
	return c, err
}

// Move copies the ledger to a source that is empty, and seals it, so that the two are never both in use. The seal is
// committed first, the copy next, and that it has arrived last. Until then the old ledger asks for the move to be
// repeated, and afterwards it is never copied again, since the new one may know more.
func (db *DB) Move(ctx context.Context, p Place) (c Chain, err error) {
	if err := db.flushSideFiles(ctx); err != nil {
		return c, err
	}
	if err := db.readAny(ctx, func(t *Tx) error {
		t.readHead()
		if t.seq == 0 {
			return errors.New("it has no records, so there is nothing to move: `ledger:` must still name the old ledger")
		}
		return nil
	}); err != nil {
		return c, err
	}
	d, err := dialectOf(p.Source)
	if err != nil {
		return c, err
	}
	name, sealed := Name(p.Source), false
	if file, ok := d.(sqlite); ok {
		name = file.path
	}
	err = receive(ctx, p, func(to *Tx) error {
		empty := to.empty()
		begin := db.dialect.syntax().write
		if !empty {
			begin = db.dialect.syntax().read // the two may be one
		}
		err := db.onOwnConn(ctx, begin, func(from *Tx) error {
			from.readHead()
			c = from.Head()
			return from.sealFor(name, to, empty)
		})
		sealed = err == nil
		return err
	})
	if err == nil {
		err = db.onOwnConn(ctx, db.dialect.syntax().write, func(t *Tx) error {
			t.Exec(`UPDATE head SET arrived = TRUE`)
			return nil
		})
	}
	if err != nil && sealed {
		err = fmt.Errorf("the move is half done, so repeat it before anything else: %w", err)
	}
	return c, err
}

// sealFor fills the ledger of that name, unless an earlier move has.
func (t *Tx) sealFor(name string, to *Tx, empty bool) error {
	there := to.Row(`SELECT 1 FROM records WHERE seq = ? AND hash = ?`, t.seq, t.hash).Scan(new(int))
	switch {
	case t.moved != "" && t.moved != name:
		return t.gone()
	case t.moved == name && there:
		return nil
	case t.arrived:
		return errors.New("it has moved there before, and is lost there with all that came since: " +
			"run `writ ledger restore` with the newest backup, or else with this old ledger's file")
	case !empty:
		return errTaken
	}
	if err := to.fill(t); err != nil {
		return err
	}
	if _, err := to.Verify(t.hash); err != nil {
		return fmt.Errorf("the record does not verify: %w", err)
	}
	t.Exec(`UPDATE head SET moved = ?`, name)
	return nil
}

type movedError struct {
	to      string
	arrived bool
}

func (e movedError) Error() string {
	if !e.arrived {
		return fmt.Sprintf("a move of this ledger was cut short: finish it with `writ ledger move %s`", e.to)
	}
	return fmt.Sprintf("this ledger has moved to %s: write that after `ledger:` in writ.yaml", e.to)
}

func (t *Tx) gone() error { return movedError{t.moved, t.arrived} }
