// Package ledger is the operator's side of Writ's database: the record, the approval queue, the kill switch, and
// agents' state and work.
//
// Every change that an operator makes here is appended to the same hash chain as the decisions. Nothing here can
// charge a limit, record a decision or cause an effect, and nothing here needs a policy bundle. Whoever can open the
// ledger is the operator. Start with [Open].
package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/writ-engine/writ/engine/internal/store"
)

// A Ledger comes from [Open], and is safe for concurrent use, also by several processes. If another ledger is put in
// its place, other than a copy of it, each call fails.
type Ledger store.DB

// Config says which ledger to open.
type Config struct {
	// Source is the path of a SQLite file, which is made with its folders, private, if it is missing. Or it is a
	// postgres:// URL, whose password no error shows.
	Source string
	// Existing makes [Open] return [ErrNotFound] where there is no ledger, in place of making one.
	Existing bool
	// Now is the clock of the ledger and its engines. Nil means this machine's for a file, and else the database's.
	Now func() time.Time
	// StateDir is a folder in which this host keeps the head file of a ledger in PostgreSQL, to notice when the
	// database has gone back to an earlier state. It is optional. A SQLite ledger has its own beside it.
	StateDir string
	// Mask takes the credentials out of each note before it is stored, as engine.MaskText does. It is optional.
	Mask func(ctx context.Context, note string) string
}

func (c Config) place() store.Place {
	return store.Place{Source: c.Source, StateDir: c.StateDir, Now: c.Now, Mask: c.Mask}
}

// String returns the source without its password.
func (c Config) String() string { return store.Name(c.Source) }

// Open opens a ledger. It migrates one that an earlier release wrote, and refuses one that a newer release wrote.
func Open(ctx context.Context, c Config) (*Ledger, error) {
	db, err := store.Open(ctx, c.place(), !c.Existing)
	if err != nil {
		return nil, fmt.Errorf("open the ledger %s: %w", c, err)
	}
	return (*Ledger)(db), nil
}

func (l *Ledger) db() *store.DB { return (*store.DB)(l) }

// read returns what a query finds in one snapshot.
func read[T any](ctx context.Context, db *store.DB, query func(*store.Tx) T) (found T, err error) {
	err = db.Read(ctx, func(t *store.Tx) error {
		found = query(t)
		return nil
	})
	return found, err
}

// within returns what do makes of a transaction that begin runs, such as [store.DB.Read].
func within[T any](
	ctx context.Context, begin func(context.Context, func(*store.Tx) error) error, do func(*store.Tx) (T, error),
) (found T, err error) {
	err = begin(ctx, func(t *store.Tx) (err error) {
		found, err = do(t)
		return err
	})
	return found, err
}

// Close closes the ledger.
func (l *Ledger) Close() error { return l.db().Close() }

// An Act says who changed something (By), where, such as console (Via), and why (Note).
type Act store.Act

// act runs the transaction of an operator's act, once its note is masked.
func (l *Ledger) act(ctx context.Context, a *Act, do func(*store.Tx) error) error {
	a.Note = l.db().Mask(ctx, a.Note)
	return l.db().Write(ctx, do)
}

var (
	// ErrNotFound means that the ledger has nothing under that id.
	ErrNotFound = store.ErrNotFound
	// ErrSettled means that someone else answered first, or that the matter ended otherwise. The error says how.
	ErrSettled = store.ErrSettled
)
