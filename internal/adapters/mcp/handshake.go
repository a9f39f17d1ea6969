package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A handshake is a way to begin a session. Servers from before server/discover should answer it with an error, but some
// say nothing and some exit.
type handshake int

const (
	probe          handshake = iota // server/discover, and initialize after an error or a child's short silence
	initializeOnly                  // for a server that the probe has ended
	discoverOnly                    // for a slow child that has no initialize
)

const (
	methodDiscover = "server/discover"
	lastInitialize = "2025-11-25" // the newest revision that begins with initialize
	probeWait      = 3 * time.Second
)

// start begins a session with the handshake that last worked. If that fails, it starts the server again with the next.
func (s *server) start() (Listing, error) {
	s.started = time.Now()
	for h := s.handshake; ; h++ {
		listing, err := s.startWith(h)
		if err == nil {
			s.handshake = h
			return listing, nil
		}
		_, answered := errors.AsType[*jsonrpc.Error](err)
		_, unreached := errors.AsType[notActedOn](err)
		handshakeFailed := s.session != nil && s.session.client == nil
		isChild := s.URL == ""
		tryNext := h == probe && (isChild || !unreached) || h == initializeOnly && isChild && answered
		if !handshakeFailed || !tryNext || s.pool.open.Err() != nil {
			s.handshake = probe
			return Listing{}, err
		}
		s.session.end()
		if isChild { // its successor may need its files or its port
			_ = s.session.child.Close()
		}
	}
}

func (s *server) startWith(h handshake) (listing Listing, err error) {
	ctx, cancel := context.WithTimeout(s.pool.open, s.StartTimeout)
	defer cancel()
	s.session, err = s.connect(ctx, h)
	if err == nil {
		listing, err = s.session.list(ctx)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("it listed no tools within %s: raise its start_timeout if it is only slow", s.StartTimeout)
	}
	return listing, err
}

// open makes the handshake.
func (s *server) open(ctx context.Context, h handshake, c *sdk.Client, t sdk.Transport) (*sdk.ClientSession, error) {
	if h == initializeOnly {
		return c.Connect(ctx, t, &sdk.ClientSessionOptions{ProtocolVersion: lastInitialize})
	}
	if h == probe && s.URL == "" {
		c.AddSendingMiddleware(limitDiscover(min(probeWait, s.StartTimeout/2)))
	}
	return c.Connect(ctx, t, nil)
}

// limitDiscover makes server/discover fail after a while, upon which the SDK sends initialize.
func limitDiscover(wait time.Duration) sdk.Middleware {
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method == methodDiscover {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, wait)
				defer cancel()
			}
			return next(ctx, method, req)
		}
	}
}
