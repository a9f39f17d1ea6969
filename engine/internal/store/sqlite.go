package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// sqlite is a ledger in a file.
type sqlite struct {
	path string
	mode string // rw or ro
}

var sqliteSyntax = syntax{
	read: opening{begin: `BEGIN`}, write: opening{begin: `BEGIN IMMEDIATE`}, create: opening{begin: `BEGIN IMMEDIATE`},
	lock: `SELECT 1`, tables: `sqlite_schema`, columns: `SELECT name FROM pragma_table_info(?)`,
	now: `max(at, ?1), at - ?1`, ddl: func(statements string) string { return statements },
	holder: `SELECT 'fuser -v on the ledger''s -shm file names the processes that have it open'`,
}

func newSQLite(path string) (sqlite, error) {
	path, err := filepath.Abs(path)
	return sqlite{path, "rw"}, err
}

func (s sqlite) create() error {
	// The log of a ledger that is gone would be taken for the new one's, and a process that still has it open would
	// share its locks. The log is looked at first, since another process may be making the ledger.
	for _, rest := range []string{s.path + "-wal", s.path + "-shm"} {
		if exists(rest) && !exists(s.path) {
			return fmt.Errorf("it is gone, but %s is left: put the ledger back, or move that file away too", rest)
		}
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil || exists(s.path) {
		return err
	}
	if err := create(s.path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (s sqlite) connect(ctx context.Context, _ bool) (conn, error) {
	file, err := os.Stat(s.path)
	if err != nil {
		return nil, err
	}
	options := url.Values{"vfs": {privateVFS}, "mode": {s.mode}, "_pragma": {
		fmt.Sprintf("busy_timeout(%d)", lockWait.Milliseconds()), "synchronous(full)",
		"secure_delete(on)",  // what is pruned is overwritten
		"temp_store(memory)", // nothing is written outside the ledger's folder
	}}
	source := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(s.path), RawQuery: options.Encode()}
	db, err := sqlite3.OpenContext(ctx, source.String())
	if err != nil {
		return nil, err
	}
	return &sqliteConn{db, map[string]*sqlite3.Stmt{}, s.path, file}, nil
}

func (sqlite) share(ctx context.Context, c conn) error {
	// When processes race to turn on WAL, SQLite answers "busy" without waiting.
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		var mode any
		_, err := c.query(ctx, []statement{{sql: `PRAGMA journal_mode = wal`}}, func(_ int, row []any) bool {
			mode = row[0]
			return true
		})
		if errors.Is(err, sqlite3.BUSY) && time.Since(start) < lockWait {
			continue
		}
		if err == nil && mode != "wal" {
			err = errors.New("this file system does not support SQLite's WAL mode: move the ledger to a local disk")
		}
		return err
	}
}

func (sqlite) bound(ctx context.Context) (context.Context, context.CancelFunc) { return ctx, func() {} }
func (sqlite) syntax() *syntax                                                 { return &sqliteSyntax }
func (sqlite) locked(err error) bool                                           { return errors.Is(err, sqlite3.BUSY) }

func (s sqlite) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case s.locked(err):
		return lockedOut(err)
	case errors.Is(err, sqlite3.FULL), errors.Is(err, sqlite3.IOERR):
		return fmt.Errorf("its disk is full or failing (%w): free some space, and check the disk", err)
	case errors.Is(err, sqlite3.READONLY), errors.Is(err, sqlite3.CANTOPEN), errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("it cannot be written (%w): let this user write the file and its folder", err)
	case errors.Is(err, sqlite3.CORRUPT), errors.Is(err, sqlite3.NOTADB):
		return fmt.Errorf("it is damaged, or no ledger (%w): %s", err, restoreHint)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("it is gone (%w): put it back, or run `writ ledger restore`", err)
	}
	return err
}

func lockedOut(err error) error {
	return fmt.Errorf("another process has kept its lock for %s (%w): try again, or end that process", lockWait, err)
}
