package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/ncruces/go-sqlite3"
)

type sqliteConn struct {
	db       *sqlite3.Conn
	prepared map[string]*sqlite3.Stmt
	path     string
	file     fs.FileInfo
}

func (c *sqliteConn) begin(ctx context.Context, sql string) error {
	return c.exec(ctx, statement{sql: sql})
}
func (c *sqliteConn) rollBack(ctx context.Context) error { return c.begin(ctx, `ROLLBACK`) }

func (c *sqliteConn) exec(ctx context.Context, s statement) error {
	c.db.SetInterrupt(ctx)
	return c.step(s, nil)
}

func (c *sqliteConn) query(ctx context.Context, all []statement, each func(int, []any) bool) (int64, error) {
	c.db.SetInterrupt(ctx)
	for i, s := range all {
		if err := c.step(s, func(row []any) bool { return each == nil || each(i, row) }); err != nil {
			return 0, err
		}
	}
	return c.db.Changes(), nil
}

func (c *sqliteConn) step(s statement, each func([]any) bool) (err error) {
	stmt := c.prepared[s.sql]
	if stmt == nil {
		if stmt, _, err = c.db.PrepareFlags(s.sql, sqlite3.PREPARE_PERSISTENT); err != nil {
			return err
		}
		c.prepared[s.sql] = stmt
	}
	defer func() { err = cmp.Or(err, stmt.Err(), stmt.Reset(), stmt.ClearBindings()) }()
	for i, arg := range s.args {
		switch arg := arg.(type) {
		case string:
			err = cmp.Or(err, stmt.BindText(i+1, arg))
		case bool:
			err = cmp.Or(err, stmt.BindBool(i+1, arg))
		default:
			err = cmp.Or(err, stmt.BindInt64(i+1, arg.(int64)))
		}
	}
	var row []any
	for err == nil && stmt.Step() {
		if row == nil {
			row = make([]any, stmt.ColumnCount())
		}
		if err = stmt.Columns(row...); err != nil || each != nil && !each(row) {
			break
		}
	}
	return err
}

func (c *sqliteConn) script(ctx context.Context, sql string) error {
	c.db.SetInterrupt(ctx)
	return c.db.Exec(sql)
}

func (c *sqliteConn) stale() bool {
	now, err := os.Stat(c.path)
	return err != nil || !os.SameFile(c.file, now)
}

func (c *sqliteConn) close() (err error) {
	c.db.SetInterrupt(context.Background())
	for _, stmt := range c.prepared {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, c.db.Close())
}
