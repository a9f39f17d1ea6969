package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const maxBackOff = time.Minute

// A server keeps one session going, and starts the next when that one has ended.
type server struct {
	Config
	pool *Pool

	turn      chan struct{} // held while the fields below are used
	session   *session
	handshake handshake // that last worked
	listing   Listing
	listed    time.Time
	started   time.Time
	failures  int // since a session last outlived maxBackOff
	failure   error
	retry     time.Time
}

// ready returns a live session, and a listing of it that the pins have seen and that is no older than maxAge.
func (s *server) ready(ctx context.Context, maxAge time.Duration) (*session, Listing, error) {
	type answer struct {
		session *session
		listing Listing
		err     error
	}
	answered := make(chan answer, 1)
	select {
	case <-ctx.Done():
	case s.turn <- struct{}{}:
		go func() { // a caller who leaves must not spoil the start for the next one
			err := s.prepare(maxAge)
			answered <- answer{s.session, s.listing, err}
			<-s.turn
		}()
	}
	select {
	case <-ctx.Done():
		return nil, Listing{}, context.Cause(ctx)
	case a := <-answered:
		return a.session, a.listing, a.err
	}
}

func (s *server) prepare(maxAge time.Duration) error {
	if s.pool.open.Err() != nil {
		return errors.New("writ is shutting down")
	}
	if s.session != nil {
		if s.session.alive.Err() == nil && !s.session.stale.Load() && time.Since(s.listed) < maxAge {
			return nil
		}
		ctx, cancel := context.WithTimeout(s.pool.open, s.Timeout)
		defer cancel()
		listing, err := s.session.list(ctx)
		if err == nil {
			return s.pin(listing)
		}
		if time.Since(s.started) > maxBackOff {
			s.failures = 0
		}
		s.fail("stopped answering", err, s.started)
	}
	if time.Now().Before(s.retry) {
		return s.failure
	}
	listing, err := s.start()
	if err != nil {
		s.fail("did not start", err, time.Now())
		return s.failure
	}
	return s.pin(listing)
}

func (s *server) pin(listing Listing) error {
	s.listed = time.Time{}
	if err := s.pool.pinListing(s.pool.open, s.Name, listing); err != nil {
		return fmt.Errorf("pinning the tools of %s: %w", s.Name, err)
	}
	s.listing, s.listed = listing, time.Now()
	return nil
}

// fail gives up the session. The next may start at once, and each further one twice as long after the last.
func (s *server) fail(what string, err error, last time.Time) {
	if s.session != nil {
		err = s.session.explain(err)
		go s.session.retire()
		s.session = nil
	}
	if s.failures > 0 {
		s.retry = last.Add(min(time.Second<<min(s.failures-1, 6), maxBackOff))
	}
	s.failures++
	s.failure = fmt.Errorf("the server %s %s: %.400s", s.Name, what, s.pool.known().Long().Mask(err.Error()))
}
