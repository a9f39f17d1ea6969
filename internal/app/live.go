package app

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
)

// Live is an open project in a process that runs for long. It is safe for concurrent use.
type Live struct {
	*Project
	Ledger *ledger.Ledger

	mu     sync.Mutex
	stamp  string
	wired  time.Time
	wiring *Wiring
	engine *engine.Engine
	err    error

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
	// A failure is tried again after a while, since not every fix changes the stamp.
	if stamp := v.Stamp(ctx, v.Ledger); stamp != v.stamp || v.engine == nil && time.Since(v.wired) > 5*time.Second {
		v.engine = nil
		if v.wiring, v.err = v.Wire(ctx, v.Ledger); v.err == nil {
			v.engine, v.err = engine.New(v.wiring.Config)
		}
		v.stamp, v.wired = stamp, time.Now()
	}
	return v.wiring, v.engine, v.err
}
