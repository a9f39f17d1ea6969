package console

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/app"
)

type agentsPage struct {
	AgentStatuses []app.AgentStatus
	SignIns       map[string]oauth.Status
	Remembered    []ledger.Remembered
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
	p := page{Template: "agents", Title: "Agents", Section: "agents", Problem: problem}
	if err != nil { // the ledger still knows who runs
		p.Problem, statuses = strings.TrimSpace(problem+" Tiers, quota and brakes cannot be shown: "+err.Error()), nil
		for _, name := range s.Agents {
			if name != app.Operator {
				statuses = append(statuses, app.AgentStatus{Status: engine.Status{Agent: name}, Pulse: s.Pulses[name]})
			}
		}
	}
	p.Body = agentsPage{statuses, v.SignIns(), remembered}
	v.show(status, p)
	return nil
}

func (v *visit) stop() error {
	if err := v.Ledger.Stop(v.ctx, v.act()); err != nil && !errors.Is(err, ledger.ErrStopUnrecorded) {
		return err
	}
	return v.goTo("/agents")
}

func (v *visit) resume() error {
	err := v.Ledger.ResumeStop(v.ctx, v.r.PostForm.Get("stop"), v.act())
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
