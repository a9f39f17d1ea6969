package console

import (
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/operator/review"
)

// approve approves the agent's version. The edit form comes with it, so that an edit that was typed and not sent is
// never dropped without a question.
func (v *visit) approve() error {
	c, err := v.card(v.r.PathValue("id"))
	if err != nil {
		return err
	}
	d := draft{Texts: v.typed(c.Texts), Typed: v.changesAny(c.Texts), Rules: v.r.PostForm["rule"], Ask: true}
	remember := v.r.PostForm.Has("remember")
	switch unsent := c.State == "pending" && d.Typed; {
	case unsent && remember:
		return v.showHold(http.StatusOK, "An edit is never remembered.", &d)
	case unsent && !v.r.PostForm.Has("discard"):
		return v.showHold(http.StatusOK, "", &d)
	case remember:
		return v.remember(c)
	case c.State == ledger.Asked:
		return v.showHold(http.StatusConflict, "Answer this one in its host.", nil)
	}
	if v.verified {
		err = v.Ledger.ApproveAs(v.ctx, c.ID, v.act(), v.roles)
	} else {
		err = v.Ledger.Approve(v.ctx, c.ID, v.act())
	}
	if errors.Is(err, ledger.ErrNotApprover) {
		if c, err := v.card(c.ID); err == nil && v.verified && slices.Contains(c.ApprovedBy, v.session.Name) {
			return v.answered(nil, nil, nil) // a repeat is no error, and counts for nothing
		}
		d.Ask = false
		return v.showHold(http.StatusForbidden, sentence(err.Error()), &d)
	}
	return v.answered(err, &d, answerIs("approved"))
}

func (v *visit) remember(c card) error {
	if _, err := c.Covers(); err != nil {
		return v.showHold(http.StatusConflict, sentence("nothing was approved: "+err.Error()), nil)
	}
	_, err := v.Ledger.ApproveFor(v.ctx, c.ID, review.RememberFor, v.act())
	return v.answered(err, nil, func(c card) bool { return c.InForce })
}

// revoke takes an approval that has ended already for no error: the next page shows how things stand.
func (v *visit) revoke() error {
	if err := v.Ledger.Forget(v.ctx, v.r.PathValue("id"), v.act()); err != nil && !errors.Is(err, ledger.ErrNotFound) {
		return err
	}
	return v.goTo("/agents#remembered")
}

func (v *visit) reject() error {
	return v.answered(v.Ledger.Reject(v.ctx, v.r.PathValue("id"), v.act()), nil, answerIs("rejected"))
}

func (v *visit) takeBack() error {
	return v.answered(v.Ledger.TakeBack(v.ctx, v.r.PathValue("id"), v.act()), nil, answerIs("rejected"))
}

func answerIs(answer string) func(card) bool {
	return func(c card) bool { return c.Review.Answer == answer }
}

// answered leads back to the queue, or tells the second of two people who was first. The same answer from the same
// person, as after a double click, is no conflict.
func (v *visit) answered(err error, d *draft, sameAnswer func(card) bool) error {
	id := v.r.PathValue("id")
	if errors.Is(err, ledger.ErrSettled) {
		c, loadErr := v.card(id)
		if loadErr != nil || c.Review == nil || !v.repeats(c.Review.Act) || !sameAnswer(c) {
			return v.showHold(http.StatusConflict, tooLate(err), d)
		}
	} else if err != nil {
		return err
	}
	return v.goTo("/?answered=" + url.QueryEscape(id) + v.samePage() + "#answered")
}

// repeats reports whether this visit adds nothing to a recorded act: it is by the same person, with no new note.
func (v *visit) repeats(recorded ledger.Act) bool {
	act := v.act()
	return act.By == recorded.By && act.Via == recorded.Via && (act.Note == "" || act.Note == recorded.Note)
}
