package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

// MaxRemembered is the longest that an approval is remembered.
const MaxRemembered = 24 * time.Hour

// Policy reads a remembered approval as the fact of this name, followed by the hold's id, in the hold's run.
const rememberedPrefix = "approval:"

// A Remembered is an approval that also covers like calls in its run, until it ends.
type Remembered struct {
	ID     string    `json:"id"` // its hold's
	Agent  string    `json:"agent"`
	Run    string    `json:"run"`
	By     string    `json:"by"`
	Covers []Cover   `json:"covers"`
	Until  time.Time `json:"until"`

	Revoked *Settlement `json:"revoked,omitempty"` // who ended it early
}

// A Cover is one rule's question that a remembered approval answers.
type Cover struct {
	Rule string `json:"rule"`
	action.Scope
}

// Covers returns what remembering the approval of a hold would cover, or says why it cannot be remembered.
func Covers(reasons []action.Reason) (covers []Cover, err error) {
	for _, r := range reasons {
		if r.Scope.Call == "" {
			return nil, fmt.Errorf("the rule %s asks each time, so this can be approved only once", r.Rule)
		} else if cover := (Cover{r.Rule, r.Scope}); !slices.Contains(covers, cover) {
			covers = append(covers, cover)
		}
	}
	return covers, nil
}

// Covers returns what [Ledger.ApproveFor] would cover besides the held action, or says why it would refuse that.
func (a Approval) Covers() ([]Cover, error) {
	if a.edited {
		return nil, errEdit
	}
	return Covers(a.Reasons)
}

var errEdit = errors.New("an edit is never remembered, so this can be approved only once")

// askedByHost reports whether a decision is a hold that is in no queue, since its host put the question.
func askedByHost(r store.DecisionRecord) bool { return r.Asks && r.Decision.Verdict == action.Hold }

// CheckSpan says why an approval cannot be remembered for so long, if it cannot.
func CheckSpan(span time.Duration) error {
	if span <= 0 || span > MaxRemembered {
		return errors.New("an approval is remembered for at most 24h: write a length of time such as 30m or 1h")
	}
	return nil
}

// ApproveFor is [Ledger.Approve], and for a time also covers the calls in that run for which policy names the same
// scopes. It also takes the id of a hold that a host asked about, where it covers only those. On an error nothing is
// approved.
func (l *Ledger) ApproveFor(ctx context.Context, id string, span time.Duration, act Act) (r Remembered, err error) {
	if err := CheckSpan(span); err != nil {
		return r, err
	}
	err = l.act(ctx, &act, func(t *store.Tx) error {
		held, _ := t.Decision(id)
		h, err := t.Unanswered(id)
		switch {
		case err != nil && !askedByHost(held):
			return err
		case h.Edit != "":
			return errEdit
		case len(standing(t, id)) > 0:
			return fmt.Errorf("the approval of hold %s is already remembered, %w", id, ErrSettled)
		}
		d := held.Decision
		r = Remembered{ID: id, Agent: d.Agent, Run: d.Run, By: act.By, Until: t.Now.Add(span).UTC()}
		if r.Covers, err = Covers(d.Reasons); err != nil {
			return err
		}
		approve(t, id, h, struct {
			Act
			Remembered Remembered `json:"remembered"`
		}{act, r})
		value, err := json.Marshal(r)
		run := store.Scopes{Actor: store.Actor{Agent: d.Agent, Owner: held.Owner, Run: d.Run}}
		t.SetFact(run, store.Fact{Scope: "run", Name: rememberedPrefix + id, Value: value, TTL: span.Seconds()})
		return err
	})
	return r, err
}

// Remembered returns the approvals that still cover like calls.
func (l *Ledger) Remembered(ctx context.Context) ([]Remembered, error) {
	marks, err := l.RunMarks(ctx, rememberedPrefix)
	all := make([]Remembered, len(marks))
	for i, mark := range marks {
		err = errors.Join(err, json.Unmarshal(mark.Value, &all[i]))
	}
	return all, err
}

// Forget ends a remembered approval, and withdraws its own hold's if that is not spent yet. It rejects nothing: the
// next like call is a question again.
func (l *Ledger) Forget(ctx context.Context, id string, act Act) error {
	return l.act(ctx, &act, func(t *store.Tx) error {
		if !forget(t, id, act) {
			return fmt.Errorf("%w: no remembered approval has the id %q; `writ approvals list` shows them", ErrNotFound, id)
		}
		if h, _ := t.Hold(id); h.State == store.HoldApproved {
			t.SetHold(id, store.HoldWithdrawn)
		}
		return nil
	})
}

// forget ends the remembered approval of a hold, and reports whether there was one.
func forget(t *store.Tx, id string, act Act) bool {
	marks := standing(t, id)
	clearMarks(t, marks, id, act)
	return len(marks) > 0
}

// standing returns the mark of a hold's remembered approval, while that is in force.
func standing(t *store.Tx, id string) []RunMark {
	return runMarks(t, rememberedPrefix, `name = ?3`, rememberedPrefix+id)
}

// rememberedBefore returns a hold's approval as it was last given before a place in the chain, with its revocation, or
// nil if it was not remembered. One that a host asked about can be given again once it has ended.
func rememberedBefore(t *store.Tx, id string, place int64) *Remembered {
	var review Review
	var seq int64
	if !t.Row(`SELECT seq FROM records WHERE ref = ? AND type = ? AND seq < ? ORDER BY seq DESC LIMIT 1`,
		id, store.TypeApproval, place).Scan(&seq) || !t.PayloadAt(seq, &review) || review.Remembered == nil {
		return nil
	}
	var end Settlement
	if t.Row(`SELECT seq, at FROM records WHERE ref = ? AND type = ? AND seq > ? AND at <= ? ORDER BY seq LIMIT 1`,
		id, store.TypeClear, seq, review.Remembered.Until).Scan(&seq, &end.At) && t.PayloadAt(seq, &end.Act) {
		review.Remembered.Revoked = &end
	}
	return review.Remembered
}

// coveredBy returns the remembered approvals that a decision names.
func coveredBy(t *store.Tx, d action.Decision) (all []Remembered) {
	for _, id := range d.Remembered {
		for _, place := range decisionPlace(t, d.ID) {
			if r := rememberedBefore(t, id, place); r != nil {
				all = append(all, *r)
			}
		}
	}
	return all
}
