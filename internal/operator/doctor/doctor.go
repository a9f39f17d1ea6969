// Package doctor tries each part of a project and says what to fix. It sends no mail, admits none and moves no cursor.
//
// Each try is an action of the agent operator, decided and recorded like any other. Whether the assistant itself may
// take the same action is only decided. The console's identity provider is no agent's, and is asked directly.
// Start with [Run].
package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/scaffold"
)

// What a check came to.
const (
	OK   = "ok"
	Off  = "off" // it is optional and not set up, or cannot be tried until something else is fixed
	Warn = "warn"
	Fail = "fail"
)

// A Finding is the result of one check.
type Finding struct {
	Check   string   `json:"check"`
	Status  string   `json:"status"`
	Message string   `json:"message"`
	Advice  []string `json:"advice,omitempty"`
	Setting string   `json:"setting,omitempty"` // the key in the settings under which Line belongs
	Line    string   `json:"line,omitempty"`
	Risk    string   `json:"risk,omitempty"`
}

type doctor struct {
	*app.Project
	wiring   *app.Wiring
	engine   *engine.Engine
	operator *engine.Agent
	report   func(Finding)
	unlisted map[string][]string // by agent, the origins that it needs and lacks
}

// Run reports each finding as soon as it has it.
func Run(ctx context.Context, p *app.Project, report func(Finding)) {
	l, err := p.OpenLedger(ctx)
	if err != nil {
		report(Finding{Check: "ledger", Status: Fail, Message: err.Error()})
		return
	}
	defer func() { _ = l.Close() }() // all that was committed is durable
	state, usable := checkLedger(ctx, l)
	report(state)

	d := &doctor{Project: p, report: report, unlisted: map[string][]string{}}
	report(d.checkBundle(ctx, l))
	checkHooks(p, report)
	checkSandbox(p, report)
	if !usable || d.engine == nil {
		report(Finding{Check: "connections", Status: Off, Message: "none can be tried until that is fixed"})
		return
	}
	d.operator = d.engine.Agent(app.Operator, engine.Auto).InRun("/doctor")
	defer d.EndServers()
	own := func(ctx context.Context) { d.checkCustomAgents(ctx, l) }
	checks := append(d.assistantChecks(), d.checkMoltbook, d.checkNotices, d.checkIdentity, d.checkServers, own,
		d.checkOrigins)
	for _, check := range checks {
		if ctx.Err() == nil {
			check(ctx)
		}
	}
}

// checkLedger also reports whether an action could be allowed now.
func checkLedger(ctx context.Context, l *ledger.Ledger) (f Finding, usable bool) {
	f = Finding{Check: "ledger", Status: Fail}
	s, err := l.Summary(ctx)
	var chain ledger.Chain
	if err == nil {
		chain, err = l.Verify(ctx, "")
	}
	switch {
	case err != nil:
		f.Message, f.Advice = err.Error(), []string{"restore a backup: see docs/upkeep.md#back-up-and-restore"}
		return f, false
	case s.Stopped:
		f.Message, f.Advice = "all agents are stopped", []string{"run `writ resume`"}
		return f, false
	case s.ClockBehind > time.Minute:
		f.Message = fmt.Sprintf("the clock is %s behind the last record", s.ClockBehind.Round(time.Second))
		f.Advice = []string{"set the clock right; if it is right, run `writ resume --clock`"}
		return f, false
	case len(s.AgentStops) > 0:
		name := s.AgentStops[0].Agent
		f.Status, f.Message = Warn, fmt.Sprintf("the agent %q is stopped", name)
		f.Advice = []string{"see `writ status`, and run `writ resume --agent " + name + "`"}
	case s.UnknownCount > 0:
		f.Status, f.Message = Warn, fmt.Sprintf("writes whose outcome is unknown: %d", s.UnknownCount)
		f.Advice = []string{"`writ status` lists them"}
	default:
		f.Status, f.Message = OK, fmt.Sprintf("its %d records verify", chain.Records)
	}
	return f, true
}

func (d *doctor) checkBundle(ctx context.Context, l *ledger.Ledger) Finding {
	f := Finding{Check: "bundle", Status: Fail}
	tier, err := d.Tier(assistant)
	if err == nil {
		d.wiring, err = d.Wire(ctx, l)
	}
	if err == nil {
		d.engine, err = engine.New(d.wiring.Config)
	}
	var s engine.Status
	if err == nil {
		s, err = d.engine.Agent(assistant, tier).Status(ctx)
	}
	if err != nil {
		f.Message = err.Error()
		return f
	}
	if advice := scaffold.Outdated(d.wiring.Bundle.Files()); advice != nil {
		return Finding{Check: f.Check, Status: Warn, Message: "it loads, but lacks fixes of this release", Advice: advice}
	}
	return Finding{Check: f.Check, Status: OK, Message: "it loads" + d.aboutAssistant(s)}
}
