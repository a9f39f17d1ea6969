package main

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
)

// A status is the ledger's summary, with nothing left out, and how the accounts, the bundle and the agents stand.
type status struct {
	ledger.Summary
	Stop     *ledger.Stop   // nil unless agents are stopped
	Writes   []ledger.Entry // all whose outcome is unknown
	SignIns  []signIn
	Lines    []statusLine
	Bundle   bundleStatus
	Statuses []app.AgentStatus
	Counters []engine.Counter

	Remembered []ledger.Remembered
}

type signIn struct {
	Account string    `json:"account"`
	Granted time.Time `json:"granted,omitzero"`
	Problem string    `json:"problem,omitempty"`
}

// A statusLine is what an agent has to say of its own service.
type statusLine struct {
	Type  string
	Value any // for --json
	Text  string
}

// Lag is how far the clock is behind the last record, if that is worth saying.
func (s status) Lag() time.Duration {
	if s.ClockBehind <= time.Second {
		return 0
	}
	return s.ClockBehind.Round(time.Second)
}

func (c *cli) status(ctx context.Context, o opened) error {
	s, err := readStatus(ctx, o)
	if err != nil {
		return err
	}
	// What the ledger knows is worth showing even when the bundle is broken.
	bundle, state, fault := currentBundle(ctx, o)
	s.Bundle = state
	e, err := engine.New(engine.Config{Bundle: bundle, Ledger: o.ledger})
	if err == nil {
		s.Statuses, err = o.AgentStatuses(ctx, e, o.ledger, s.Summary)
	}
	if err == nil {
		s.Counters, err = e.Counters(ctx)
	}
	if c.json {
		c.statusAsJSON(s)
	} else {
		c.out.report("status", s)
	}
	return cmp.Or(fault, err, c.withheldStatus(ctx, o.ledger))
}

// readStatus reads all that needs no bundle.
func readStatus(ctx context.Context, o opened) (s status, err error) {
	if s.Summary, err = o.ledger.Summary(ctx); err != nil {
		return s, err
	}
	stop, stopped, err := o.ledger.CurrentStop(ctx)
	if err != nil {
		return s, err
	} else if stopped {
		s.Stop = &stop
	}
	accounts := o.SignIns()
	for _, section := range slices.Sorted(maps.Keys(accounts)) {
		s.SignIns = append(s.SignIns, signIn{section, accounts[section].Granted, accounts[section].Problem})
	}
	for _, name := range agentNames(func(a agentEntry) bool { return a.status != nil }) {
		lines, err := findAgent(name).status(ctx, o.ledger.State(name, nil), o.Now())
		if err != nil {
			return s, err
		}
		s.Lines = append(s.Lines, lines...)
	}
	if s.Remembered, err = o.ledger.Remembered(ctx); err != nil {
		return s, err
	}
	s.Writes, err = o.ledger.UnknownWrites(ctx, 0, s.UnknownCount)
	return s, err
}

func (c *cli) statusAsJSON(s status) {
	c.out.typed("engine", struct {
		Stopped     bool    `json:"stopped"`
		ClockBehind float64 `json:"clock_behind"` // seconds
		Pending     int     `json:"pending"`
	}{s.Stopped, s.ClockBehind.Seconds(), len(s.Waiting)})
	for _, stop := range s.AgentStops {
		c.out.typed("agent_stop", stop)
	}
	for _, account := range s.SignIns {
		c.out.typed("sign_in", account)
	}
	for _, line := range s.Lines {
		c.out.typed(line.Type, line.Value)
	}
	for _, a := range s.Statuses {
		c.out.typed("agent", a)
	}
	for _, counter := range s.Counters {
		c.out.typed("counter", counter)
	}
	for _, r := range s.Remembered {
		c.out.typed("remembered", r)
	}
	for _, f := range s.Failing {
		c.out.typed("failing", f)
	}
	for _, write := range s.Writes {
		c.out.typed("unknown", write.Decision)
	}
	for _, w := range s.Work {
		c.out.typed("work", w)
	}
	c.out.json(s.Bundle)
}
