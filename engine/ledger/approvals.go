package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

// An Approval is a held action and all that approving it would cover.
type Approval struct {
	ID        string             `json:"id"`    // its hold decision's
	State     string             `json:"state"` // pending, approved, rejected, spent, withdrawn, expired or asked
	Agent     string             `json:"agent"`
	Run       string             `json:"run"`
	Kind      string             `json:"kind"`
	At        time.Time          `json:"at"`
	ExpiresAt time.Time          `json:"expires_at,omitzero"`
	Reasons   []action.Reason    `json:"reasons"`
	Warnings  []action.Reason    `json:"warnings,omitempty"`
	Redacted  []action.Redaction `json:"redacted,omitempty"`
	Action    action.Action      `json:"action"`
	Effect    json.RawMessage    `json:"effect"` // as in the policy input

	ApprovedBy []string `json:"approved_by,omitempty"` // the verified people who have approved it so far

	Review  *Review `json:"review,omitempty"`
	SpentBy string  `json:"spent_by,omitempty"` // the allow that last spent it

	Owner string          `json:"-"` // the agent whose run it is
	Input json.RawMessage `json:"-"` // what policy saw when it held the action

	edited bool // a person wrote the action
}

// Asked is the state of a hold that a host put to its user. It is in no queue, and takes only [Ledger.ApproveFor].
const Asked = "asked"

// A Review is a person's answer to a hold.
type Review struct {
	Answer string    `json:"answer"` // approved, rejected or edited
	At     time.Time `json:"at"`
	Act
	Action *action.Action `json:"action,omitempty"` // what an edit puts in place of the held one

	Remembered *Remembered `json:"remembered,omitempty"` // what else it covered, and until when
}

// Approvals returns the holds that wait for a review, oldest first.
func (l *Ledger) Approvals(ctx context.Context) ([]Approval, error) {
	return read(ctx, l.db(), func(t *store.Tx) (list []Approval) {
		for _, h := range t.Holds(`state = ? AND expires > ?`, store.HoldPending, t.Now) {
			list = append(list, shown(t, h))
		}
		return list
	})
}

// Approval returns one hold, in whatever state, or [ErrNotFound], also if it was pruned.
func (l *Ledger) Approval(ctx context.Context, id string) (a Approval, err error) {
	err = l.db().Read(ctx, func(t *store.Tx) error {
		h, err := anyHold(t, id)
		if err != nil {
			return err
		} else if err := pruned(t, id); err != nil {
			return err
		}
		a = shown(t, h)
		return nil
	})
	return a, err
}

// anyHold returns a hold of the queue, or what stands for one that a host asked about.
func anyHold(t *store.Tx, id string) (store.Hold, error) {
	if h, found := t.Hold(id); found {
		return h, nil
	}
	r, _ := t.Decision(id)
	if !askedByHost(r) {
		return t.Unanswered(id)
	}
	h := store.Hold{ID: id, State: Asked}
	h.Actor = store.Actor{Agent: r.Decision.Agent, Owner: r.Owner, Run: r.Decision.Run}
	if t.Row(`SELECT seq FROM records WHERE ref = ? AND type = ? ORDER BY seq DESC LIMIT 1`,
		id, store.TypeApproval).Scan(&h.Reviewed) {
		h.Review = store.HoldApproved
	}
	return h, nil
}

func shown(t *store.Tx, h store.Hold) Approval {
	r, _ := t.Decision(h.ID)
	var input struct {
		Effect json.RawMessage `json:"effect"`
	}
	if r.Action == nil || json.Unmarshal(r.Input, &input) != nil {
		t.Fail(fmt.Errorf("hold %s has lost its record", h.ID))
		return Approval{}
	}
	d := r.Decision
	a := Approval{
		ID: h.ID, State: h.State, Agent: h.Agent, Run: h.Run, Kind: d.Kind, At: d.At, ExpiresAt: h.Expires,
		Reasons: d.Reasons, Warnings: d.Warnings, Redacted: d.Redacted, Action: *r.Action, Effect: input.Effect,
		SpentBy: h.SpentBy, Owner: h.Owner, Input: r.Input, edited: h.Edit != "",
	}
	for _, person := range t.Approvers(h.ID) {
		a.ApprovedBy = append(a.ApprovedBy, person.By)
	}
	if h.Review != "" {
		a.Review = &Review{Answer: h.Review}
		t.PayloadAt(h.Reviewed, a.Review)
		t.Row(`SELECT at FROM records WHERE seq = ?`, h.Reviewed).Scan(&a.Review.At)
	}
	return a
}

// Approve approves a pending hold. It causes nothing: the agent's next identical proposal is decided again, and spends
// the approval if it is allowed. Of two answers to one hold, the second gets [ErrSettled]. A hold that asks for
// certain approvers takes only [Ledger.ApproveAs].
func (l *Ledger) Approve(ctx context.Context, id string, act Act) error {
	return l.act(ctx, &act, func(t *store.Tx) error {
		h, err := t.Unanswered(id)
		switch r, _ := t.Decision(id); {
		case askedByHost(r):
			return fmt.Errorf("hold %s is in no queue, since its host asked about it: answer there, or add --for", id)
		case err != nil:
			return err
		case len(r.Decision.Approvers()) > 0:
			return fmt.Errorf("%w: hold %s needs %s, signed in to the console through the identity provider",
				ErrNotApprover, id, describeApprovers(r.Decision.Approvers()))
		}
		approve(t, id, h, act)
		return nil
	})
}

func approve(t *store.Tx, id string, h store.Hold, payload any) {
	answer(t, id, store.HoldApproved, store.TypeApproval, payload)
	if h.Counts {
		t.Count(h.Agent, store.TallyApprovals)
	}
}

// Reject rejects a pending hold. Its bytes are then denied until it expires.
func (l *Ledger) Reject(ctx context.Context, id string, act Act) error {
	return l.act(ctx, &act, func(t *store.Tx) error {
		_, err := t.Unanswered(id)
		if err == nil {
			answer(t, id, store.HoldRejected, store.TypeRejection, act)
		}
		return err
	})
}

// TakeBack is [Ledger.Reject] for a hold that may also be approved or edited, as long as that is not spent.
func (l *Ledger) TakeBack(ctx context.Context, id string, act Act) error {
	return l.act(ctx, &act, func(t *store.Tx) error {
		h, err := t.Unanswered(id)
		if h.State == store.HoldSpent {
			return fmt.Errorf("the approval of hold %s is already spent, %w", id, ErrSettled)
		} else if !h.Open() {
			return err
		}
		answer(t, id, store.HoldRejected, store.TypeRejection, act)
		forget(t, id, act)
		if h.Counts && h.Review == store.HoldApproved {
			t.Exec(`UPDATE tallies SET count = count - 1 WHERE agent = ? AND name = ?`, h.Agent, store.TallyApprovals)
		}
		return nil
	})
}

func answer(t *store.Tx, id, state, kind string, payload any) {
	seq := t.Append(kind, id, payload)
	t.Exec(`UPDATE holds SET state = ?1, review = ?1, reviewed = ?2 WHERE id = ?3`, state, seq, id)
}
