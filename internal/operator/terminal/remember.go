package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/operator/review"
)

// Scope prints what a remembered approval covers, below a line that begins with lead.
func (s Screen) Scope(lead, agent, run string, covers []ledger.Cover) {
	s.line("%s like calls of %s:", lead, review.Whose(agent, run))
	for _, c := range covers {
		s.line("  %s", review.Cover(c))
	}
}

// Agree shows a hold and what it would cover if it were approved for a time, and returns nil if the person agrees.
func (r *Reviewer) Agree(ctx context.Context, c review.Card, span time.Duration) error {
	r.attach()
	r.screen.Card(c, false)
	yes, err := r.agrees(ctx, c, span)
	if !yes {
		return errors.Join(fmt.Errorf("hold %s was not approved", c.ID), err)
	}
	return nil
}

// agrees drops what was typed ahead, so that a yes comes after the scope was shown.
func (r *Reviewer) agrees(ctx context.Context, c review.Card, span time.Duration) (bool, error) {
	if err := r.keys.discard(ctx); err != nil {
		return false, err
	}
	r.screen.Scope("For "+review.Span(span.Seconds())+", nobody would be asked about", c.Agent, c.Run, c.Offer())
	return r.confirm(ctx, c.ID, "Approve, and remember that? [y]es or [n]o: ", "y", "yes")
}

// remember takes the answer "for", with the length of time that followed it.
func (r *Reviewer) remember(ctx context.Context, c review.Card, length string) (done bool, err error) {
	span := review.RememberFor
	if length = strings.TrimSpace(length); length != "" {
		if span, err = time.ParseDuration(length); err != nil { // such as "for whom?"
			return false, r.ignore(ctx)
		}
	}
	_, refusal := c.Covers()
	if r.showDraft(c) {
		refusal = errors.New("that edit was not sent, and an edit is never remembered")
	}
	if refusal = cmp.Or(refusal, ledger.CheckSpan(span)); refusal != nil {
		r.screen.line("Nothing was approved: %v.", refusal)
		return false, r.keys.discard(ctx)
	}
	if yes, err := r.agrees(ctx, c, span); err != nil {
		return false, err
	} else if !yes {
		r.screen.line("Nothing was approved.")
		return false, r.keys.discard(ctx)
	}
	if _, err := r.Ledger.ApproveFor(ctx, c.ID, span, r.Act); err != nil {
		return false, err
	}
	r.screen.line("Approved. %s `writ approvals revoke %s` ends that.", r.outcome(ctx, c.ID), c.ID)
	return true, nil
}
