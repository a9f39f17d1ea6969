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

// A Runner is a live process. Others can see from it what only its own flags and configuration know.
type Runner struct {
	Agent   string // as which it proposes, if it does
	Tier    string // that it asks for
	Command string // such as "writ mcp"
}

// Only a process that runs the agent itself gives it a pulse. A gateway proposes for an agent that runs elsewhere.
const runsAgent = `(command = '' OR command LIKE 'writ run %')`

// Running shows the agent as running until stop is called, or until 15 seconds after its process has died.
func (l *Ledger) Running(ctx context.Context, agent string) (stop func()) {
	return l.RunningAs(ctx, Runner{Agent: agent})
}

// RunningAs lists this process in [Summary.Runners] for as long as [Ledger.Running] would show it.
func (l *Ledger) RunningAs(ctx context.Context, r Runner) (stop func()) {
	id, stopped, ended := rand.Text(), make(chan struct{}), make(chan struct{})
	// A ledger that cannot be written denies every action and says so there, so its errors are dropped here.
	lease := func(length time.Duration) {
		_ = l.db().WriteAs(context.WithoutCancel(ctx), store.For(r.Agent).Blind(), func(t *store.Tx) error {
			t.Exec(`DELETE FROM runners WHERE id = ? OR (agent = ? AND lease <= ?)`, id, r.Agent, t.Now)
			t.Exec(`INSERT INTO runners (id, agent, lease, tier, command) VALUES (?, ?, ?, ?, ?)`,
				id, r.Agent, t.Now.Add(length), r.Tier, r.Command)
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

// GoodRound notes that the agent has just done all that there was to do, and met no failure. While it is
// stopped, no round is good.
func (s *State) GoodRound(ctx context.Context) error {
	return s.write(ctx, func(t *store.Tx) error {
		if !t.Stopped && t.AgentStopAt(s.agent) == 0 {
			t.Exec(`INSERT INTO rounds VALUES (?, ?) ON CONFLICT (agent) DO UPDATE SET at = excluded.at`, s.agent, t.Now)
		}
		return nil
	})
}

func runners(t *store.Tx) []Runner {
	return store.Collect(t, func(r *Runner) []any { return []any{&r.Agent, &r.Tier, &r.Command} },
		`SELECT agent, tier, command FROM runners WHERE lease > ? ORDER BY lease DESC, id`, t.Now)
}

func pulses(t *store.Tx) map[string]Pulse {
	all := map[string]Pulse{}
	for row := range t.Rows(`SELECT agent, max(lease), max(at) FROM
		(SELECT agent, lease, 0 AS at FROM runners WHERE ` + runsAgent + `
		UNION ALL SELECT agent, 0, at FROM rounds) AS signs GROUP BY agent`) {
		var agent string
		var lease, round time.Time
		row.Scan(&agent, &lease, &round)
		all[agent] = Pulse{lease.After(t.Now), round}
	}
	return all
}
