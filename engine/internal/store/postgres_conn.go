package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
)

// A postgresConn sends all that it has put off, and the next query, in one round trip. It leaves no setting and no lock
// in its session, so a pooler may give each transaction another.
type postgresConn struct {
	db       *pgconn.PgConn
	settings statement         // of each transaction
	prepared map[string]string // the name of each statement, or nil behind a pooler

	queue  []statement
	queued int // bytes
}

// A queue is sent once it has so many statements or bytes.
const (
	maxQueue  = 500
	maxQueued = 8 << 20
)

func (c *postgresConn) begin(_ context.Context, sql string) error {
	c.queue = append(c.queue, statement{sql: sql}, c.settings)
	return nil
}

func (c *postgresConn) exec(ctx context.Context, s statement) (err error) {
	c.queue = append(c.queue, s)
	for _, arg := range s.args {
		text, _ := arg.(string)
		c.queued += len(text)
	}
	if len(c.queue) >= maxQueue || c.queued >= maxQueued {
		_, err = c.query(ctx, nil, nil)
	}
	return err
}

func (c *postgresConn) query(ctx context.Context, all []statement, each func(int, []any) bool) (int64, error) {
	first := len(c.queue)
	all, c.queue, c.queued = slices.Concat(c.queue, all), nil, 0
	pipeline := c.db.StartPipeline(ctx)
	for _, s := range all {
		c.send(pipeline, s)
	}
	err := pipeline.Sync()
	var tag pgconn.CommandTag
	for i := 0; err == nil && i < len(all); {
		var result any
		if result, err = pipeline.GetResults(); err != nil {
			break
		} else if rows, ok := result.(*pgconn.ResultReader); ok {
			for more := i >= first && each != nil; more && rows.NextRow(); {
				more = each(i-first, valuesOf(rows))
			}
			tag, err = rows.Close()
			i++
		} else if _, prepared := result.(*pgconn.StatementDescription); !prepared {
			err = errors.New("the server has left a statement unanswered")
		}
	}
	if err == nil && len(all) > 0 && all[len(all)-1].sql == commit && tag.String() != commit {
		err = errors.New("the server has undone the transaction")
	}
	return tag.RowsAffected(), cmp.Or(err, pipeline.Close())
}

// send may note a name that the server never learns, but a connection is not used again after an error.
func (c *postgresConn) send(pipeline *pgconn.Pipeline, s statement) {
	values := make([][]byte, len(s.args))
	for i, arg := range s.args {
		values[i] = textOf(arg)
	}
	if c.prepared == nil || s.sql == commit {
		pipeline.SendQueryParams(rewrite(s), values, nil, nil, nil)
		return
	}
	key := s.sql
	if slices.ContainsFunc(s.args, func(arg any) bool { _, is := arg.(fromNow); return is }) {
		key += " from now"
	}
	if c.prepared[key] == "" {
		c.prepared[key] = "writ" + strconv.Itoa(len(c.prepared))
		pipeline.SendPrepare(c.prepared[key], rewrite(s), nil)
	}
	pipeline.SendQueryPrepared(c.prepared[key], values, nil, nil)
}

func (c *postgresConn) script(ctx context.Context, sql string) error {
	if len(c.queue) > 0 {
		if _, err := c.query(ctx, nil, nil); err != nil {
			return err
		}
	}
	return c.db.Exec(ctx, sql).Close()
}

func (c *postgresConn) rollBack(ctx context.Context) error {
	c.queue, c.queued = nil, 0
	return c.script(ctx, `ROLLBACK`)
}

func (c *postgresConn) stale() bool { return false }

func (c *postgresConn) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	_ = c.db.Close(ctx) // it fails if the connection has ended
	return nil
}
