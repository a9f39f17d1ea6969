package store

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// A pool has connections at which goroutines take turns. After a fault one is made anew, so that a process recovers
// when the cause is gone.
type pool struct {
	dialect dialect
	turns   chan struct{}         // whoever has put a value here may use a connection
	failed  atomic.Pointer[error] // why the last transaction that could not begin could not

	closing sync.Mutex

	mu     sync.Mutex
	idle   []conn
	open   int
	closed bool
	parked []*time.Timer // each has a turn that the server had no connection for
}

func newPool(d dialect, size int) *pool { return &pool{dialect: d, turns: make(chan struct{}, size)} }

var (
	errClosed = errors.New("the ledger is closed")
	errParked = errors.New("take another turn")
)

// begin finds a connection on which start succeeds, for the holder of a turn, who saw the failure seen before queuing.
// If another came meanwhile, it counts for the whole queue, so that nobody waits out the time limits of all who are
// ahead. After an error the turn is over.
func (p *pool) begin(ctx context.Context, seen *error, start func(conn) error) (c conn, err error) {
	if c, err = p.take(seen); err != nil {
		<-p.turns
		return nil, err
	}
	// A connection that has been idle may have ended. Nothing has been done yet, so a second try repeats nothing.
	if c != nil && !c.stale() {
		if err = start(c); err == nil {
			return c, nil
		}
	}
	p.drop(c)
	if c = nil; !p.dialect.locked(err) && ctx.Err() == nil {
		if c, err = p.connect(ctx); errors.Is(err, errParked) {
			return nil, err
		} else if err == nil {
			err = start(c)
		}
	}
	if err != nil {
		err = p.dialect.explain(err)
		p.failed.Store(&err)
		p.end(c, false)
		return nil, err
	}
	return c, nil
}

func (p *pool) take(seen *error) (c conn, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	} else if failed := p.failed.Load(); failed != seen {
		return nil, *failed
	} else if last := len(p.idle) - 1; last >= 0 {
		c, p.idle = p.idle[last], p.idle[:last]
	}
	return c, nil
}

// connect makes do for a minute with the connections that it has, if the server has no more.
func (p *pool) connect(ctx context.Context) (conn, error) {
	c, err := p.dialect.connect(ctx, false)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		p.open++
	} else if sqlState(err) == tooManyConnections && p.open > 0 && !p.closed {
		p.parked = append(p.parked, time.AfterFunc(time.Minute, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.parked = p.parked[min(1, len(p.parked)):]
			<-p.turns
		}))
		return nil, errParked
	}
	return c, err
}

// end ends a turn, and with it the connection unless that is known to be sound.
func (p *pool) end(c conn, sound bool) {
	if sound {
		p.mu.Lock()
		p.idle = append(p.idle, c)
		p.mu.Unlock()
	} else {
		p.drop(c)
	}
	<-p.turns
}

func (p *pool) drop(c conn) {
	if c != nil {
		_ = c.close() // the fault that led here says more
		p.mu.Lock()
		p.open--
		p.mu.Unlock()
	}
}

// close waits for the turns under way.
func (p *pool) close() (err error) {
	p.mu.Lock()
	p.closed = true
	for _, timer := range p.parked {
		if timer.Stop() {
			<-p.turns
		}
	}
	p.mu.Unlock()
	p.closing.Lock()
	defer p.closing.Unlock()
	for range cap(p.turns) {
		p.turns <- struct{}{}
		defer func() { <-p.turns }()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		err = errors.Join(err, c.close())
	}
	p.idle = nil
	return err
}
