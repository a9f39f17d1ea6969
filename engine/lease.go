package engine

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/writ-engine/writ/engine/internal/store"
)

// A lease tells the ledger that the actions which an engine is carrying out are still under way, for all of them in one
// transaction. If that fails for long, it lapses: a write then counts as unknown until its outcome settles it.
type lease struct {
	db *store.DB

	mu      sync.Mutex
	actions map[string]leased // by decision
	due     bool              // a renewal is to come
}

type leased struct {
	actor store.Actor
	stop  func(cause error) // is called once its agent is stopped
}

const renewEvery = store.Lease / 5

// cover adds an action until release is called.
func (l *lease) cover(id string, actor store.Actor, stop func(error)) (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.actions[id] = (leased{actor, stop}); !l.due {
		l.due = true
		time.AfterFunc(renewEvery, l.renew)
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.actions, id)
	}
}

func (l *lease) renew() {
	l.mu.Lock()
	actions := maps.Clone(l.actions)
	l.due = len(actions) > 0
	if l.mu.Unlock(); len(actions) == 0 {
		return
	}
	defer time.AfterFunc(renewEvery, l.renew)
	renew := func(t *store.Tx) error {
		for _, a := range actions {
			if t.Stopped {
				a.stop(errStopped)
			} else if name := t.StoppedAgent(a.actor); name != "" {
				a.stop(stoppedByName(name))
			}
		}
		for id := range actions {
			t.Renew(id)
		}
		return nil
	}
	_ = l.db.WriteAs(context.Background(), l.db.Rehearse(store.For(), func(t *store.Tx) { _ = renew(t) }), renew)
}
