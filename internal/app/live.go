package app

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
)

// TokenRunPrefix begins a run that the holder of a token has named. The token's id, a slash and the name follow.
const TokenRunPrefix = "/token/"

// Live is an open project in a process that runs for long. It is safe for concurrent use.
type Live struct {
	*Project
	Ledger *ledger.Ledger

	mu        sync.Mutex
	wiredFrom string
	wiredAt   time.Time
	wiring    *Wiring
	engine    *engine.Engine
	err       error

	passed atomic.Pointer[policy.Bundle] // the last bundle that passed its trial
}

// Engine returns an engine under the bundle in force, or the reason why there is none.
func (v *Live) Engine(ctx context.Context) (*engine.Engine, error) {
	_, e, err := v.current(ctx)
	return e, err
}

// Wiring returns what that engine is made of.
func (v *Live) Wiring(ctx context.Context) (*Wiring, error) {
	w, _, err := v.current(ctx)
	return w, err
}

func (v *Live) current(ctx context.Context) (*Wiring, *engine.Engine, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	ctx = context.WithoutCancel(ctx) // the result is shared, so one caller's leaving must not spoil it
	// A failure is tried again after a while, since not every fix changes the fingerprint.
	now := v.fingerprint(ctx, v.Ledger)
	if now != v.wiredFrom || v.engine == nil && time.Since(v.wiredAt) > 5*time.Second {
		v.engine = nil
		if v.wiring, v.err = v.Wire(ctx, v.Ledger); v.err == nil {
			v.engine, v.err = engine.New(v.wiring.Config)
		}
		v.wiredFrom, v.wiredAt = now, time.Now()
	}
	return v.wiring, v.engine, v.err
}

// A Job runs until it is done or its context ends.
type Job func(context.Context) error

// WithServices runs a job, and beside it what the operator needs: notices, a watch on the bundle, and the console if
// there is a way to listen. When the job ends they finish what they have begun.
func (v *Live) WithServices(ctx context.Context, listen func() (serve Job, err error), job Job) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	notices, err := v.noticeWatcher()
	if err != nil {
		return err
	}
	unwatch, err := v.WatchBundle(ctx, v.Ledger)
	if err != nil {
		return err
	}
	defer unwatch()
	var services sync.WaitGroup
	var serveErr error
	if listen != nil {
		serve, err := listen()
		if err != nil {
			return err
		}
		services.Go(func() {
			serveErr = serve(running)
			stop()
		})
	}
	if notices != nil {
		services.Go(func() {
			notices.Run(running)
			notices.Once(context.WithoutCancel(ctx)) // for what the job did last
		})
	}
	err = job(running)
	stop()
	services.Wait()
	return errors.Join(err, serveErr)
}
