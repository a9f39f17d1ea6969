package notice

import (
	"context"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
)

// approvers returns a line for each of the first few holds that ask for certain people, each after a line end.
func (w *Watcher) approvers(ctx context.Context, events []event) string {
	var lines []string
	for _, e := range events {
		if e.cause != held && e.cause != expiring || len(lines) == maxNames {
			continue
		}
		a, _ := w.Ledger.Approval(ctx, e.id) // one that cannot be read is still counted in the notice
		d := action.Decision{Reasons: slices.Clone(a.Reasons)}
		for i := range d.Reasons {
			wanted := &d.Reasons[i].Approvers
			wanted.Role, wanted.Owner = plain(wanted.Role), plain(wanted.Owner)
		}
		for _, person := range a.ApprovedBy {
			d.ApprovedBy = append(d.ApprovedBy, plain(person))
		}
		if awaits, is := strings.CutPrefix(d.Awaits(), "It"); is {
			lines = append(lines, "\nHold "+e.id+awaits)
		}
	}
	return strings.Join(lines, "")
}

// plain writes a role, or the part of an address before the @, so that it cannot read as a link or a mention.
func plain(name string) string {
	name, _, _ = strings.Cut(name, "@")
	if name = strings.ReplaceAll(name, ".", "_"); name != "" && !plainName.MatchString(name) {
		return "(see the console)"
	}
	return name
}
