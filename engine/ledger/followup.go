package ledger

import (
	"context"
	"encoding/json"
	"math"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

// A FollowUp is what has happened to a hold since a person answered it.
type FollowUp struct {
	// Attempt is the newest decision under its approval: the allow that spent it, or a denial. It is nil if the agent
	// has not proposed the action again, or that decision was pruned.
	Attempt   *Entry
	TakenBack bool   // it was approved or edited before it was rejected
	Stopped   bool   // its agent is stopped, alone or with all others
	Running   bool   // `writ run` runs its agent
	WorkEnded bool   // its agent has given up the work that it belongs to
	WorkNote  string // why
	HeldAgain string // the pending hold that its edit has become

	Remembered *Remembered // its approval, if that was given for a time
	InForce    bool        // and still covers like calls
}

// FollowUp returns what has happened to a hold, or [ErrNotFound].
func (l *Ledger) FollowUp(ctx context.Context, id string) (f FollowUp, err error) {
	err = l.db().Read(ctx, func(t *store.Tx) error {
		h, err := anyHold(t, id)
		if err != nil {
			return err
		}
		if f.Remembered = rememberedBefore(t, id, math.MaxInt64); f.Remembered != nil {
			f.InForce = len(standing(t, id)) > 0
		}
		f.Stopped, f.Running = t.Stopped || t.StoppedAgent(h.Actor) != "", pulses(t)[h.Owner].Running
		f.WorkEnded = t.Row(`SELECT note FROM work WHERE agent = ? AND id = ? AND state = ?`,
			h.Owner, h.Run, WorkClosed).Scan(&f.WorkNote)
		if h.State == store.HoldRejected {
			f.TakenBack = t.Row(`SELECT 1 FROM records WHERE ref = ? AND type IN (?, ?)`,
				id, store.TypeApproval, store.TypeEdit).Scan(new(int))
		} else if h.Review != "" && h.State != Asked {
			f.Attempt = lastAttempt(t, h)
		}
		if h.State == store.HoldApproved && h.Edit != "" {
			t.Row(`SELECT id FROM holds WHERE state = ? AND expires > ? AND agent = ? AND edit = ?`,
				store.HoldPending, t.Now, h.Agent, h.Edit).Scan(&f.HeldAgain)
		}
		return nil
	})
	return f, err
}

func lastAttempt(t *store.Tx, h store.Hold) (last *Entry) {
	after := h.Reviewed
	for _, allow := range entries(t, decisionPlace(t, h.SpentBy)) {
		last, after = &allow, allow.Place
	}
	if h.State == store.HoldSpent {
		return last
	}
	before := int64(math.MaxInt64)
	if h.Expires.Before(t.Now) {
		before = firstPlaceFrom(t, h.Expires)
	}
	// A denial names the approval only in its policy input, or has just the action's digest if that was not kept. The
	// search for those texts spares reading the others.
	for _, place := range store.Column[int64](t, `SELECT seq FROM listing JOIN payloads USING (seq)
		WHERE agent = ? AND verdict = ? AND rule = '' AND seq > ? AND seq < ? AND (body LIKE ? OR body LIKE ?)
		ORDER BY seq DESC`,
		h.Agent, action.Deny, after, before, `%"id":"`+h.ID+`"%`, `%"digest":"`+h.Digest+`"%`) {
		for _, denial := range entries(t, []int64{place}) {
			var input struct{ Approval struct{ ID string } }
			omitted := denial.Proposed == nil && denial.Run == h.Run
			if omitted || json.Unmarshal(denial.Input, &input) == nil && input.Approval.ID == h.ID {
				return &denial
			}
		}
	}
	return last
}
