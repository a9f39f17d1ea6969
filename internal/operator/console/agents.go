package console

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/operator/review"
)

type agentsPage struct {
	AgentStatuses []app.AgentStatus
	SignIns       map[string]oauth.Status
	Remembered    []ledger.Remembered
	Counters      []engine.Counter
}

func (v *visit) agents() error { return v.showAgents(http.StatusOK, "") }

func (v *visit) showAgents(status int, problem string) error {
	s, err := v.Ledger.Summary(v.ctx)
	if err != nil {
		return err
	}
	remembered, err := v.Ledger.Remembered(v.ctx)
	if err != nil {
		return err
	}
	var statuses []app.AgentStatus
	e, err := v.Engine(v.ctx)
	if err == nil {
		statuses, err = v.AgentStatuses(v.ctx, e, s)
	}
	var counters []engine.Counter
	if err == nil {
		counters, err = e.Counters(v.ctx)
	}
	p := page{Template: "agents", Title: "Agents", Section: "agents", Problem: problem}
	if err != nil { // the ledger still knows who runs
		p.Problem, statuses = strings.TrimSpace(problem+" Tiers, quota and brakes cannot be shown: "+err.Error()), nil
		names := slices.DeleteFunc(s.Agents, func(name string) bool { return name == app.Operator })
		for _, stop := range s.AgentStops {
			if !slices.Contains(names, stop.Agent) {
				names = append(names, stop.Agent)
			}
		}
		for _, name := range names {
			statuses = append(statuses,
				app.AgentStatus{Status: engine.Status{Agent: name}, Pulse: s.Pulses[name], Stop: s.StopOf(name)})
		}
	}
	p.Body = agentsPage{statuses, v.SignIns(), remembered, counters}
	v.show(status, p)
	return nil
}

// Why says who stopped an agent, when and why.
func (agentsPage) Why(s *ledger.Stop) string { return review.Stop(*s, when) }

func (v *visit) stop() error {
	if v.r.PostForm.Has("agent") {
		return v.stopAgent(v.r.PostForm.Get("agent"))
	}
	if err := v.Ledger.Stop(v.ctx, v.act()); err != nil && !errors.Is(err, ledger.ErrStopUnrecorded) {
		return err
	}
	return v.goTo("/agents")
}

func (v *visit) stopAgent(name string) error {
	if err := v.CheckAgent(v.ctx, name); err != nil {
		return refusal{http.StatusBadRequest, "Nothing was stopped: " + err.Error()}
	} else if err := v.Ledger.StopAgent(v.ctx, name, v.act()); err != nil {
		return err
	}
	return v.goTo("/agents")
}

func (v *visit) resume() (err error) {
	if form := v.r.PostForm; form.Has("agent") {
		err = v.Ledger.ResumeAgent(v.ctx, form.Get("agent"), form.Get("stop"), v.act())
	} else {
		err = v.Ledger.ResumeStop(v.ctx, form.Get("stop"), v.act())
	}
	if errors.Is(err, ledger.ErrSettled) {
		return v.showAgents(http.StatusConflict,
			"Nothing was resumed: agents were stopped again after that page was loaded. Read why below.")
	} else if err != nil {
		return err
	}
	return v.goTo("/agents")
}

// lift frees one agent, of a brake whose cause the person saw. A brake that is off already is no error: the next page
// shows how things stand.
func (v *visit) lift() error {
	form := v.r.PostForm
	if form.Get("agent") == "" || form.Get("brake") == "" {
		return refusal{http.StatusBadRequest, "Name the agent and its brake."}
	}
	e, err := v.Engine(v.ctx)
	if err != nil {
		return err
	}
	status, err := e.Agent(form.Get("agent"), engine.Approve).Status(v.ctx)
	if err != nil {
		return err
	}
	for _, b := range status.Brakes {
		// The form has the cause in quotes, since a browser would change its line ends.
		if b.Name == form.Get("brake") && strconv.QuoteToASCII(b.Cause) != form.Get("cause") {
			return v.showAgents(http.StatusConflict,
				"Nothing was lifted: that brake has another cause than the page showed. Read it below.")
		}
	}
	err = v.Ledger.LiftFor(v.ctx, form.Get("agent"), form.Get("brake"), v.act())
	if err != nil && !errors.Is(err, ledger.ErrSettled) {
		return err
	}
	return v.goTo("/agents")
}
