package ledger

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/writ-engine/writ/engine/internal/store"
)

// A Pulse says whether an agent is alive, and when it last got its work done.
type Pulse struct {
	Running   bool      `json:"running"`
	GoodRound time.Time `json:"good_round,omitzero"`
}

// Running shows the agent as running until stop is called, or until 15 seconds after its process has died.
func (l *Ledger) Running(ctx context.Context, agent string) (stop func()) {
	id, stopped, ended := rand.Text(), make(chan struct{}), make(chan struct{})
	// A ledger that cannot be written denies every action and says so there, so its errors are dropped here.
	lease := func(length time.Duration) {
		_ = l.db().Write(context.WithoutCancel(ctx), func(t *store.Tx) error {
			t.Exec(`DELETE FROM runners WHERE id = ? OR (agent = ? AND lease <= ?)`, id, agent, t.Now)
			t.Exec(`INSERT INTO runners (id, agent, lease) VALUES (?, ?, ?)`, id, agent, t.Now.Add(length))
			return nil
		})
	}
	lease(store.Lease)
	go func() {
		defer close(ended)
		for {
			select {
			case <-stopped:
				lease(0)
				return
			case <-time.After(store.Lease / 3):
				lease(store.Lease)
			}
		}
	}()
	return func() { close(stopped); <-ended }
}

// GoodRound notes that the agent has just done all that there was to do, and met no failure. While agents are
// stopped, no round is good.
func (s *State) GoodRound(ctx context.Context) error {
	return s.db.Write(ctx, func(t *store.Tx) error {
		if !t.Stopped {
			t.Exec(`INSERT INTO rounds VALUES (?, ?) ON CONFLICT (agent) DO UPDATE SET at = excluded.at`, s.agent, t.Now)
		}
		return nil
	})
}

func pulses(t *store.Tx) map[string]Pulse {
	all := map[string]Pulse{}
	for row := range t.Rows(`SELECT agent, max(lease), max(at) FROM
		(SELECT agent, lease, 0 AS at FROM runners UNION ALL SELECT agent, 0, at FROM rounds) AS signs GROUP BY agent`) {
		var agent string
		var lease, round time.Time
		row.Scan(&agent, &lease, &round)
		all[agent] = Pulse{lease.After(t.Now), round}
	}
	return all
}
