package store

import "context"

// A dialect is all that differs between SQLite and PostgreSQL.
type dialect interface {
	// create makes room for a ledger. A later connect makes nothing, so a lost ledger is not replaced by an empty one.
	create() error
	// connect opens a connection. One for a long job has no time limits but that for the lock.
	connect(ctx context.Context, long bool) (conn, error)
	// share readies the database for several processes.
	share(ctx context.Context, c conn) error
	// bound limits how long an everyday transaction waits for a database that has gone silent.
	bound(ctx context.Context) (context.Context, context.CancelFunc)

	syntax() *syntax

	// locked reports whether the error says that another process kept the lock.
	locked(error) bool
	// explain adds the cause and the way out to an error of the database's.
	explain(error) error
}

// A syntax has the statements and phrases that the dialects do not share.
type syntax struct {
	server bool // it has the clock, and a lock for each agent and counter. Each answer is a round trip away

	read, write, create opening // a snapshot, the write lock, and that lock while there may be no tables
	lock                string  // takes it after create, once there are
	tables              string  // a source of rows that has the name of each table
	columns             string  // a query for the names of a table's columns
	holder              string  // a query for a sentence that names who has the write lock
	now                 string  // the time, given as ?1 unless the server has it, and how far it is behind the head

	ddl func(string) string // rewrites statements that define tables from SQLite's form
}

// An opening is the statement that begins a transaction, and the one that then takes its lock, if any.
type opening struct{ begin, lock string }

// A statement's arguments are strings, int64s and bools, and in a [Plan] also fromNow.
type statement struct {
	sql  string
	args []any
}

// A conn is one connection. It may put off all that has no answer until something has, and reports its error then.
type conn interface {
	begin(ctx context.Context, sql string) error
	exec(ctx context.Context, s statement) error
	// query passes each row of each statement to a function until that returns false, and returns the number of rows
	// that the last one changed. A row has strings, int64s, bools and nils, and is valid during the call.
	query(ctx context.Context, all []statement, each func(statement int, row []any) bool) (changed int64, err error)
	// script runs statements that have no arguments, as they are.
	script(ctx context.Context, sql string) error
	rollBack(ctx context.Context) error
	// stale reports whether the source no longer names what this is connected to.
	stale() bool
	// close also undoes an open transaction.
	close() error
}
