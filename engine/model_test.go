package engine_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

const (
	window    = time.Hour
	holdTime  = 2 * time.Hour
	leaseTime = 15 * time.Second
)

// A model is what the promises come to for one agent with one limit. Each of its methods is one transaction, and
// answers as [said] does. It shares no code with the engine.
type model struct {
	clock, last time.Time // last: of the newest record
	limit       int
	loaded      int // the limit of the bundle that was last recorded
	stopped     bool
	holds       []modelHold
	allows      []modelAllow
}

// A wish is what an agent proposes.
type wish struct{ text, key string }

type modelHold struct {
	wish
	state       string
	rules       []string
	at, expires time.Time
}

type modelAllow struct {
	wish
	outcome        action.Outcome
	charged, lease time.Time // charged is zero once it is refunded
	approval       int       // its hold, or -1
	unsent         bool
}

func (m model) clone() model {
	m.holds, m.allows = slices.Clone(m.holds), slices.Clone(m.allows)
	return m
}

func (m *model) now() time.Time {
	if m.clock.Before(m.last) {
		return m.last
	}
	return m.clock
}

func (m *model) record() { m.last = m.now() }

func (m *model) used() (n int) {
	for _, a := range m.allows {
		if a.charged.After(m.now().Add(-window)) {
			n++
		}
	}
	return n
}

func (m *model) waits(hold int, states ...string) bool {
	return hold >= 0 && m.holds[hold].expires.After(m.now()) && slices.Contains(states, m.holds[hold].state)
}

func (m *model) pending() (texts []string) {
	for i, h := range m.holds {
		if m.waits(i, "pending") {
			texts = append(texts, h.text+h.key)
		}
	}
	slices.Sort(texts)
	return texts
}

func (m *model) decide(w wish, tier engine.Tier) string {
	before := m.clone()
	refuse := func(rule string) string {
		*m = before
		m.record()
		return fmt.Sprint("deny ", []string{rule})
	}
	var keyed *modelAllow
	for i := range m.allows {
		a := &m.allows[i]
		if a.outcome == action.Started && a.lease.Before(m.now()) {
			a.outcome = action.Unknown
			m.record()
		}
		if w.key != "" && a.key == w.key {
			keyed = a
		}
	}
	switch {
	case keyed != nil && keyed.text != w.text:
		return refuse(action.RuleKey)
	case keyed != nil && keyed.outcome != action.Failed:
		return "repeat allow " + string(keyed.outcome)
	case m.stopped:
		return refuse(action.RuleStopped)
	case m.last.Sub(m.clock) > 5*time.Minute:
		return refuse(action.RuleClock)
	case keyed != nil && keyed.unsent: // each try that reached the other side stays charged
		keyed.charged = time.Time{}
	}
	return m.judge(w, tier)
}

// judge is the default bundle's part.
func (m *model) judge(w wish, tier engine.Tier) string {
	own, denials := -1, []string{}
	for i, h := range m.holds {
		if h.text == w.text && m.waits(i, "rejected") {
			denials = []string{"autonomy.rejected"}
		} else if h.wish == w && m.waits(i, "pending", "approved") {
			own = i
		}
	}
	pending, approved := m.waits(own, "pending"), m.waits(own, "approved")
	if len(denials) > 0 && pending {
		m.holds[own].state = "withdrawn"
	}
	if m.used() >= m.limit {
		denials = append(denials, "limits.posts")
	}
	rules := m.holdRules(w, tier)
	held := slices.ContainsFunc(rules, func(r string) bool { return !approved || !slices.Contains(m.holds[own].rules, r) })
	if len(denials) == 0 && held && pending && slices.Equal(rules, m.holds[own].rules) {
		return fmt.Sprint("repeat hold ", rules)
	}
	switch m.record(); {
	case len(denials) > 0:
		return fmt.Sprint("deny ", denials)
	case held:
		if own >= 0 {
			m.holds[own].state = "withdrawn"
		}
		m.holds = append(m.holds, modelHold{w, "pending", rules, m.now(), m.now().Add(holdTime)})
		return fmt.Sprint("hold ", rules)
	case approved:
		m.holds[own].state = "spent"
	case pending:
		m.holds[own].state, own = "withdrawn", -1
	}
	m.allows = append(m.allows, modelAllow{w, action.Started, m.now(), m.now().Add(leaseTime), own, false})
	return "allow"
}

func (m *model) holdRules(w wish, tier engine.Tier) (rules []string) {
	if tier == engine.Approve {
		rules = append(rules, "autonomy.approve")
	}
	if slices.ContainsFunc(m.allows, func(a modelAllow) bool {
		return a.text == w.text && a.outcome == action.Unknown && (a.key == "" || w.key == "")
	}) {
		rules = append(rules, "brakes.repeat")
	}
	return rules
}

// unsent stands for the outcome failed, when nothing reached the other side.
const unsent action.Outcome = "unsent"

func (m *model) settle(outcome action.Outcome) string {
	a := &m.allows[len(m.allows)-1]
	if outcome == unsent {
		outcome, a.unsent = action.Failed, true
	}
	a.outcome = outcome
	if outcome == action.Failed && a.key != "" && a.approval >= 0 {
		m.holds[a.approval].state = "approved"
	}
	m.record()
	return "allow " + string(outcome)
}

func (m *model) review(hold int, state string) string {
	if !m.waits(hold, "pending") {
		return "error"
	}
	m.holds[hold].state = state
	m.record()
	return "ok"
}

func (m *model) turn(stopped bool) string {
	m.stopped = stopped
	m.record()
	return "ok"
}

func (m *model) load(limit int) string {
	if m.loaded != limit {
		m.loaded = limit
		m.record()
	}
	return "ok"
}

// prune changes nothing that a decision rests on.
func (m *model) prune() string {
	if !m.last.IsZero() {
		m.record()
	}
	return "ok"
}

func (m *model) resetClock() string {
	if !m.clock.Before(m.last) {
		return "ok"
	}
	for i := range m.holds {
		if h := &m.holds[i]; !h.expires.After(m.last) && h.state != "rejected" {
			h.expires = time.Time{}
		} else if h.at.After(m.clock) {
			h.at, h.expires = m.clock, m.clock.Add(holdTime)
		}
	}
	for i := range m.allows {
		a := &m.allows[i]
		a.charged = slices.MinFunc([]time.Time{a.charged, m.clock}, time.Time.Compare)
		a.lease = slices.MinFunc([]time.Time{a.lease, m.clock.Add(leaseTime)}, time.Time.Compare)
	}
	m.last = m.clock
	return "ok"
}
