// Package replay sums up a replay for a policy's author. What it keeps grows with the rules, and not with the history.
package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

const examples = 3

// A Change is one changed decision, as --json prints it.
type Change struct {
	ID         string             `json:"id"`
	At         time.Time          `json:"at"`
	Agent      string             `json:"agent"`
	Kind       string             `json:"kind"`
	Was        action.Verdict     `json:"was"`
	Now        action.Verdict     `json:"now"`
	Reasons    []action.Reason    `json:"reasons"`
	WasReasons []action.Reason    `json:"was_reasons"`
	Redacted   []action.Redaction `json:"redacted,omitempty"` // what would be, and was not
	Warnings   []action.Reason    `json:"warnings,omitempty"`
}

// ChangeOf returns the change of a decision.
func ChangeOf(r engine.Replayed) Change {
	was, now := r.Was, r.Now
	return Change{
		was.ID, was.At, was.Agent, was.Kind, was.Verdict, now.Verdict, now.Reasons, was.Reasons, now.Redacted, now.Warnings,
	}
}

// The sorts of change, in the order in which they are shown: what lets more happen comes first.
const (
	allowed = iota
	softened
	held
	denied
	redacted
	warned // no change of a verdict
	sorts
)

var headings = [sorts]string{
	allowed: "Newly allowed, by the rule that no longer objects", softened: "Held and no longer denied",
	held: "Newly held", denied: "Newly denied", redacted: "Newly redacted",
	warned: "With a new warning, by the rule that is watched",
}

type row struct{ rule, kind string }

type tally struct {
	count int
	ids   []string
}

// A Summary is ready for use as it is.
type Summary struct {
	Changed int

	decisions, reasoned, carried, moot, guessed, masked int
	counts                                              [sorts]int
	rows                                                [sorts]map[row]*tally
	first, last                                         time.Time
}

// Add counts a decision.
func (s *Summary) Add(r engine.Replayed) {
	s.decisions++
	s.first, s.last = cmp.Or(s.first, r.Was.At), r.Was.At
	count := func(n *int, when bool) {
		if when {
			*n++
		}
	}
	count(&s.carried, r.Carried)
	count(&s.moot, r.Moot)
	count(&s.guessed, r.Guessed)
	count(&s.masked, !r.Carried && len(r.Was.Redacted) > 0)
	count(&s.reasoned, !r.Changed() && !slices.Equal(rules(r.Was), rules(r.Now)))
	if by := NewWarnings(r); len(by) > 0 {
		s.addRows(warned, by, r)
	}
	if r.Changed() {
		s.Changed++
		sort, by := sortOf(r)
		s.addRows(sort, by, r)
	}
}

// NewWarnings returns the rules that would warn of a decision, and did not.
func NewWarnings(r engine.Replayed) []string {
	return slices.DeleteFunc(rules(action.Decision{Reasons: r.Now.Warnings}), r.Was.Warned)
}

func (s *Summary) addRows(sort int, by []string, r engine.Replayed) {
	if s.counts[sort]++; s.rows[sort] == nil {
		s.rows[sort] = map[row]*tally{}
	}
	for _, rule := range by {
		at := row{rule, r.Was.Kind}
		t := cmp.Or(s.rows[sort][at], new(tally))
		if t.count++; len(t.ids) < examples {
			t.ids = append(t.ids, r.Was.ID)
		}
		s.rows[sort][at] = t
	}
}

func sortOf(r engine.Replayed) (sort int, by []string) {
	switch was, now := r.Was.Verdict, r.Now.Verdict; {
	case was == now:
		for _, redaction := range r.Now.Redacted {
			by = append(by, redaction.Rule)
		}
		slices.Sort(by)
		return redacted, slices.Compact(by)
	case now == action.Allow:
		return allowed, rules(r.Was)
	case now == action.Deny:
		return denied, rules(r.Now)
	case was == action.Deny:
		return softened, rules(r.Was)
	}
	return held, rules(r.Now)
}

func rules(d action.Decision) (names []string) {
	for _, r := range d.Reasons {
		names = append(names, r.Rule)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Print writes the summary, with its caveats.
func (s *Summary) Print(line func(format string, args ...any)) {
	if s.decisions == 0 {
		s.Caveats(line)
		return
	}
	line("%s from %s to %s: %d would change.", plural(s.decisions), s.first.Local().Format(time.DateTime),
		s.last.Local().Format(time.DateTime), s.Changed)
	for sort, rows := range s.rows {
		if len(rows) > 0 {
			line("")
			line("%s: %d", headings[sort], s.counts[sort])
		}
		for _, at := range slices.SortedFunc(maps.Keys(rows), func(a, b row) int {
			return cmp.Or(rows[b].count-rows[a].count, strings.Compare(a.rule, b.rule), strings.Compare(a.kind, b.kind))
		}) {
			line("%7d  %-28s  %-16s  %s", rows[at].count, at.rule, at.kind, strings.Join(rows[at].ids, " "))
		}
	}
	line("")
	s.Caveats(line)
	line("A replay cannot know the steps that a newly allowed action would have led to, or text that was masked.")
}

// Caveats says where this replay is unsure, and what it passed over.
func (s *Summary) Caveats(line func(format string, args ...any)) {
	if s.decisions == 0 {
		line("There is no decision to replay, so this says nothing of the bundle.")
	}
	for _, c := range []struct {
		count int
		text  string
	}{
		{s.counts[allowed], "newly allowed: what would have followed was never proposed, and is not counted"},
		{s.counts[held], "newly held: counted as if nobody had approved"},
		{s.counts[redacted], "newly redacted: decided on the text as it was"},
		{s.masked, "with masked or redacted text: the bundle sees only the markers"},
		{s.guessed, "on a party that the record does not describe: it counts as a stranger"},
		{s.moot, "left out: an earlier try of the same action is now allowed"},
		{s.reasoned, "with the same verdict for other reasons"},
		{s.carried, "carried over: the engine itself denied"},
	} {
		if c.count > 0 {
			line("%s %s.", plural(c.count), c.text)
		}
	}
}

func plural(n int) string {
	if n == 1 {
		return "1 decision"
	}
	return fmt.Sprintf("%d decisions", n)
}
