package store

import (
	"context"
	"database/sql"
	"errors"
	"sync/atomic"
)

// A dialect is all that differs between SQLite and PostgreSQL.
type dialect interface {
	// create makes room for a ledger. A later connect makes nothing, so a lost ledger is not replaced by an empty one.
	create() error
	// connect opens a connection. One for a long job has no time limits but that for the lock.
	connect(ctx context.Context, long bool) (*conn, error)
	// share readies the database for several processes.
	share(ctx context.Context, c *conn) error
	// bound limits how long an everyday transaction waits for a database that has gone silent.
	bound(ctx context.Context) (context.Context, context.CancelFunc)

	syntax() *syntax
	rewrite(query string, args []any) string
	encode(args []any)
	decode(into []any)

	// locked reports whether the error says that another process kept the lock.
	locked(error) bool
	// explain adds the cause and the way out to an error of the database's.
	explain(error) error
}

// A syntax has the statements and phrases that the dialects do not share.
type syntax struct {
	read, write, create string // begin a snapshot, take the write lock, and take it while there may be no tables
	lock                string // takes it after create, once there are
	tables              string // a source of rows that has the name of each table
	holder              string // a query for a sentence that names who has the write lock
	clock               string // the database's time, or 0 if that is this machine's

	ddl func(string) string // rewrites statements that define tables from SQLite's form
}

// A conn is one connection with its prepared statements.
type conn struct {
	pool *sql.DB
	*sql.Conn
	prepared map[string]*sql.Stmt
	stale    func() bool // the source no longer names what this is connected to
}

func newConn(ctx context.Context, pool *sql.DB, stale func() bool) (*conn, error) {
	c, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &conn{pool, c, map[string]*sql.Stmt{}, stale}, nil
}

// close also undoes an open transaction.
func (c *conn) close() error {
	if c == nil {
		return nil
	}
	// These fail if the connection has ended, and the pool says whether it closes.
	for _, stmt := range c.prepared {
		_ = stmt.Close()
	}
	_ = c.Close()
	return c.pool.Close()
}

// A sharedConn is a connection at which goroutines take turns. After a fault it is made anew, so that a process
// recovers when the cause is gone.
type sharedConn struct {
	turn   chan struct{} // whoever has put a value here may use conn and closed
	conn   *conn
	closed bool
	failed atomic.Pointer[error] // why the last transaction that could not begin could not
}

var errClosed = errors.New("the ledger is closed")

// begin begins a transaction for the holder of the turn, who saw the failure seen before queuing. If another came
// meanwhile, it counts for the whole queue, so that nobody waits out the time limits of all who are ahead.
func (l *sharedConn) begin(ctx context.Context, d dialect, statement string, seen *error) (err error) {
	if l.closed {
		return errClosed
	} else if failed := l.failed.Load(); failed != seen {
		return *failed
	}
	// A connection that has been idle may have ended. Nothing has been done yet, so a second try repeats nothing.
	if l.conn != nil && !l.conn.stale() {
		if _, err = l.conn.ExecContext(ctx, statement); err == nil {
			return nil
		}
	}
	l.drop()
	if !d.locked(err) && ctx.Err() == nil {
		if l.conn, err = d.connect(ctx, false); err == nil {
			_, err = l.conn.ExecContext(ctx, statement)
		}
	}
	if err != nil {
		l.drop()
		err = d.explain(err)
		l.failed.Store(&err)
	}
	return err
}

// rollBack ends the transaction. If something failed in it, the connection goes too.
func (l *sharedConn) rollBack(ctx context.Context, failed bool) {
	if _, err := l.conn.ExecContext(ctx, `ROLLBACK`); err != nil || failed {
		l.drop()
	}
}

func (l *sharedConn) drop() {
	_ = l.conn.close() // the fault that led here says more
	l.conn = nil
}

func (l *sharedConn) close() error {
	l.turn <- struct{}{}
	defer func() { l.conn, l.closed = nil, true; <-l.turn }()
	return l.conn.close()
}
