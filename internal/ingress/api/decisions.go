package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/ingress/hook"
)

const listed = 50

// A fate is a decision, and for a hold what became of that.
type fate struct {
	action.Decision
	Hold *holdFate `json:"hold,omitempty"`
}

// A holdFate leaves out who reviewed it.
type holdFate struct {
	State      string           `json:"state"`
	Review     string           `json:"review,omitempty"`
	ReviewedAt time.Time        `json:"reviewed_at,omitzero"`
	Note       string           `json:"note,omitempty"`
	SpentBy    *action.Decision `json:"spent_by,omitempty"`
}

// own leaves out the runs of a built-in agent of the same name, which hold others' mail, and other tokens' runs.
func own(e ledger.Entry, token caller) bool {
	return e.Agent == token.Name &&
		(e.Run == action.StandingRun || strings.HasPrefix(e.Run, hook.RunPrefix) || strings.HasPrefix(e.Run, token.runs()))
}

func (a *api) showDecision(w http.ResponseWriter, r *http.Request, token caller) {
	e, err := a.Ledger.Decision(r.Context(), r.PathValue("id"))
	if errors.Is(err, ledger.ErrNotFound) || err == nil && !own(e, token) {
		refuse(w, http.StatusNotFound, "this agent has submitted no action with that id")
		return
	}
	f := fate{Decision: token.shown(e.Decision)}
	if err == nil && e.Queued() {
		f.Hold, err = a.holdFate(r, token, e.ID)
	}
	if err != nil {
		a.broken(w, err)
		return
	}
	answer(w, http.StatusOK, f)
}

func (a *api) holdFate(r *http.Request, token caller, id string) (*holdFate, error) {
	hold, err := a.Ledger.Approval(r.Context(), id)
	f := &holdFate{State: hold.State}
	if review := hold.Review; review != nil {
		f.Review, f.ReviewedAt, f.Note = review.Answer, review.At, review.Note
	}
	if err != nil || hold.SpentBy == "" {
		return f, err
	}
	allow, err := a.Ledger.Decision(r.Context(), hold.SpentBy)
	f.SpentBy = new(token.shown(allow.Decision))
	return f, err
}

func (a *api) listDecisions(w http.ResponseWriter, r *http.Request, token caller) {
	found, err := a.Ledger.FindInRun(r.Context(), ledger.RunFilter{Owner: token.Name, Run: token.run}, listed)
	if err != nil {
		a.broken(w, err)
		return
	}
	decisions := []action.Decision{}
	for _, e := range slices.Backward(found) {
		e.Result, e.Action = nil, nil
		if own(e, token) {
			decisions = append(decisions, e.Decision)
		}
	}
	answer(w, http.StatusOK, struct {
		Decisions []action.Decision `json:"decisions"`
	}{decisions})
}
