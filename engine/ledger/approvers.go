package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

// ErrNotApprover means that a hold asks for other people than the one who answered. The error says for whom.
var ErrNotApprover = errors.New("this approval does not count")

// ApproveAs is [Ledger.Approve] for a person whom an identity provider has verified, with that person's roles. A hold
// that asks for more approvers stays pending, and each person counts once.
//
// The ledger only keeps the count. Policy checks the names again before the action is carried out.
func (l *Ledger) ApproveAs(ctx context.Context, id string, act Act, roles []string) error {
	act.By = strings.ToLower(act.By)
	return l.act(ctx, &act, func(t *store.Tx) error {
		h, err := t.Unanswered(id)
		if err != nil {
			return err
		}
		r, _ := t.Decision(id)
		person, earlier := store.Approver{Act: store.Act(act), Verified: true, Roles: roles}, t.Approvers(id)
		wanted := unmet(r.Decision.Approvers(), earlier)
		switch {
		case slices.ContainsFunc(earlier, func(a store.Approver) bool { return a.By == act.By }):
			return fmt.Errorf("%w: %s has approved hold %s already", ErrNotApprover, act.By, id)
		case len(wanted) > 0 && !slices.ContainsFunc(wanted, func(w action.Approvers) bool { return fits(person, w) }):
			return fmt.Errorf("%w: hold %s needs %s", ErrNotApprover, id, describeApprovers(wanted))
		case len(unmet(wanted, append(earlier, person))) > 0:
			t.Append(store.TypePartialApproval, id, person)
		default:
			approve(t, id, h, person)
		}
		return nil
	})
}

// Needs says whose approval the hold asks for, or is empty if anyone's will do.
func (a Approval) Needs() string {
	return describeApprovers(action.Decision{Reasons: a.Reasons}.Approvers())
}

// Awaits is [action.Decision.Awaits] for the hold.
func (a Approval) Awaits() string {
	return action.Decision{Reasons: a.Reasons, ApprovedBy: a.ApprovedBy}.Awaits()
}

// Counts reports whether [Ledger.ApproveAs] could count this person: one who has not approved yet, and whom the hold
// asks for.
func (a Approval) Counts(person string, roles []string) bool {
	p := store.Approver{Act: store.Act{By: strings.ToLower(person)}, Roles: roles}
	wanted := action.Decision{Reasons: a.Reasons}.Approvers()
	return !slices.Contains(a.ApprovedBy, p.By) &&
		(len(wanted) == 0 || slices.ContainsFunc(wanted, func(w action.Approvers) bool { return fits(p, w) }))
}

// WithApprovals fills in the ApprovedBy of a hold that asks for certain approvers. That is only for a message, so a
// ledger that cannot be read leaves it empty.
func (l *Ledger) WithApprovals(ctx context.Context, d action.Decision) action.Decision {
	if d.Verdict == action.Hold && len(d.Approvers()) > 0 {
		a, _ := l.Approval(context.WithoutCancel(ctx), d.ID)
		d.ApprovedBy = a.ApprovedBy
	}
	return d
}

func unmet(wanted []action.Approvers, people []store.Approver) []action.Approvers {
	return slices.DeleteFunc(slices.Clone(wanted), func(w action.Approvers) bool {
		return len(slices.DeleteFunc(slices.Clone(people), func(p store.Approver) bool { return !fits(p, w) })) >= w.Count
	})
}

func fits(p store.Approver, w action.Approvers) bool {
	return p.By != w.Owner && (w.Role == "" || slices.Contains(p.Roles, w.Role))
}

func describeApprovers(wanted []action.Approvers) string {
	words := make([]string, len(wanted))
	for i, w := range wanted {
		words[i] = w.String()
	}
	return strings.Join(words, ", and ")
}
