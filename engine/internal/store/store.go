// Package store keeps the ledger's tables: the schema, the hash chain, and the parts of the deciding transaction.
//
// Whatever one call of [DB.Write] does commits together and durably, or not at all, and no two such calls overlap,
// in any process. Two calls of [DB.WriteAs] overlap only if they share no agent and no counter.
// The store trusts its callers and the database, and decides nothing. Start with [Open].
//
// Queries are written once, in the SQL that SQLite and PostgreSQL share. What differs is in the files of their names.
package store

import (
	"context"
	"crypto/rand"
	_ "embed" // for the schema
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

//go:embed schema.sql
var schema string

const lockWait = 10 * time.Second

// A DB is an open ledger. It is safe for concurrent use.
type DB struct {
	dialect dialect
	side    sideFiles
	mask    func(context.Context, string) string
	now     func() time.Time // nil: the database's clock
	fault   func(stored bool) error
	id      atomic.Pointer[string] // of the ledger that the first transaction found

	headSQL          string
	readers, writers *pool
	lanes            sync.Map    // by an agent's lock
	next             chan *batch // passes an open transaction to a writer that waits
}

// A Place says where a ledger is.
type Place struct {
	Source   string                               // a path or a postgres:// URL
	StateDir string                               // for the head file of a ledger in PostgreSQL; optional
	Now      func() time.Time                     // nil: the database's clock
	Mask     func(context.Context, string) string // optional
}

// Open opens a ledger, and migrates it if its format is an earlier one. Where there is none, it makes one if create is
// set, and otherwise returns [ErrNotFound].
func Open(ctx context.Context, p Place, create bool) (*DB, error) {
	db, err := dbAt(p)
	if err != nil {
		return nil, err
	}
	found, err := db.prepare(ctx, create)
	switch {
	case err != nil:
	case found == 0:
		err = db.onOwnConn(ctx, db.dialect.syntax().create, func(t *Tx) error {
			t.createTables()
			return nil
		})
	case found < format:
		if err = db.onOwnConn(ctx, db.dialect.syntax().write, func(t *Tx) error {
			t.migrateTables(t.format()) // read again, since another process may just have done this
			return nil
		}); err != nil {
			err = fmt.Errorf("bring it to format %d: %w", format, err)
		}
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func dbAt(p Place) (*DB, error) {
	d, err := dialectOf(p.Source)
	if err != nil {
		return nil, err
	}
	db := newDB(d, p.Now)
	db.side, db.mask = sideFilesOf(d, p), p.Mask
	return db, nil
}

// mistyped finds a server's address that is no URL, which must not be taken for the name of a new file.
var mistyped = regexp.MustCompile(`\b(host|dbname|password)=|\b(?i:postgres(ql)?):|:[^/\\]*@|@[^/\\]*:\d`)

func dialectOf(source string) (dialect, error) {
	switch scheme, _, isURL := strings.Cut(source, "://"); {
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		return newPostgres(source)
	case isURL || source == "" || mistyped.MatchString(source):
		return nil, errors.New("give the path of a SQLite file, such as state/writ.db, or a postgres:// URL")
	}
	return newSQLite(source)
}

func newDB(d dialect, now func() time.Time) *DB {
	readers, writers := 1, 1
	if d.syntax().server {
		readers, writers = 2, 4
	}
	return &DB{
		dialect: d, now: now, headSQL: headSQL(d), next: make(chan *batch),
		readers: newPool(d, readers), writers: newPool(d, writers),
	}
}

// prepare checks the database before it changes anything in it, and returns its format, or 0 if it lacks the tables.
func (db *DB) prepare(ctx context.Context, create bool) (found int, err error) {
	if create {
		if err := db.dialect.create(); err != nil {
			return 0, err
		}
	}
	err = db.readAny(ctx, func(t *Tx) error {
		found = t.format()
		return nil
	})
	if !create && (err == nil && found == 0 || errors.Is(err, fs.ErrNotExist)) {
		return 0, ErrNotFound
	} else if err != nil {
		return 0, err
	}
	db.readers.turns <- struct{}{}
	c, err := db.readers.begin(ctx, db.readers.failed.Load(), func(c conn) error { return db.dialect.share(ctx, c) })
	if err == nil {
		db.readers.end(c, true)
	}
	return found, err
}

// createTables does nothing if they are there.
func (t *Tx) createTables() {
	if t.format() == 0 && t.err == nil {
		t.Fail(t.db.side.removeHead())
		t.run(t.db.dialect.syntax().ddl(schema))
		t.Exec(`INSERT INTO head VALUES (?, 0, '', 0, FALSE, 0, ?, '', FALSE)`, format, rand.Text())
	}
}

// format returns the ledger's format, or 0 if the database is empty. It fails on one that this release cannot read.
func (t *Tx) format() (found int) {
	var tables, ours int
	t.Row(`SELECT count(*), count(*) FILTER (WHERE name = 'head') FROM `+t.db.dialect.syntax().tables).Scan(&tables, &ours)
	switch {
	case tables == 0:
	case ours == 0 || !t.Row(`SELECT version FROM head`).Scan(&found) || found < 1:
		t.Fail(errors.New("this database is not a Writ ledger: name a new or empty one"))
	case found > format:
		t.Fail(fmt.Errorf("its format is version %d and this writ knows version %d: upgrade writ", found, format))
	}
	return found
}

// Mask returns a text that a person typed as it is to be stored. It is called outside a transaction.
func (db *DB) Mask(ctx context.Context, text string) string {
	if db.mask == nil || text == "" {
		return text
	}
	return db.mask(ctx, text)
}

// Close closes the ledger, once the transactions under way have ended.
func (db *DB) Close() error { return errors.Join(db.readers.close(), db.writers.close()) }

// Inject lets a test fail the ledger before and after each statement that writes, and each commit. Stored is true
// after a commit alone.
func (db *DB) Inject(fault func(stored bool) error) { db.fault = fault }

func (db *DB) injected(stored bool) error {
	if db.fault == nil {
		return nil
	}
	return db.fault(stored)
}
