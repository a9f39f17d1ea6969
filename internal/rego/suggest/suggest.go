// Package suggest finds the narrowest settings that would have spared the questions that people approved. It tries each
// on the recorded input, so a count is what policy itself says. It changes nothing. Start with [FromRecord].
package suggest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

// MaxQuestions is how many of the latest holds are read.
const MaxQuestions = 2000

// A Report is what the record suggests.
type Report struct {
	Suggestions []Suggestion // the most useful first
	LeftOut     []Suggestion // they would also have let through what a person rejected

	Approved, Spared int  // questions that the present bundle would still ask
	More             bool // there are older holds

	current lists
}

// FromRecord reads the holds since a time, and tries settings on top of a bundle's files.
func FromRecord(ctx context.Context, l *ledger.Ledger, files map[string]string, since time.Time) (r Report, err error) {
	t, err := newTrial(ctx, files)
	if err != nil {
		return r, err
	}
	r.current = t.current
	var approved, rejected []json.RawMessage
	if approved, rejected, r.More, err = answered(ctx, l, since); err != nil {
		return r, err
	}
	found, needs := map[string]*Suggestion{}, [][]string{}
	for _, input := range approved {
		seen := t.look(ctx, input, nil)
		if seen.Verdict != action.Hold {
			continue
		}
		r.Approved++
		var keys []string
		for _, s := range t.fewest(ctx, input, candidates(seen)) {
			found[s.key()], keys = s.join(found[s.key()]), append(keys, s.key())
		}
		needs = append(needs, keys)
	}
	for _, key := range slices.Sorted(maps.Keys(found)) {
		if t.loads(*found[key]) {
			r.Suggestions = append(r.Suggestions, *found[key])
		}
	}
	for _, input := range rejected {
		r.leaveOutFor(ctx, t, input)
	}
	r.count(needs)
	return r, cmp.Or(ctx.Err(), t.err)
}

// answered returns the inputs of the holds that people approved as they were, and of those that they rejected.
func answered(
	ctx context.Context, l *ledger.Ledger, since time.Time,
) (approved, rejected []json.RawMessage, more bool, err error) {
	holds, err := l.Find(ctx, ledger.Filter{Verdict: action.Hold}, MaxQuestions+1)
	holds = slices.DeleteFunc(holds, func(e ledger.Entry) bool { return e.At.Before(since) })
	for _, e := range holds[:min(len(holds), MaxQuestions)] {
		hold, holdErr := l.Approval(ctx, e.ID)
		switch {
		case holdErr != nil && !errors.Is(holdErr, ledger.ErrNotFound):
			return nil, nil, false, holdErr
		case e.Outcome == action.Done, hold.Review != nil && hold.Review.Answer == "approved":
			approved = append(approved, e.Input)
		case hold.Review != nil && hold.Review.Answer == "rejected":
			rejected = append(rejected, e.Input)
		}
	}
	return approved, rejected, len(holds) > MaxQuestions, err
}

// leaveOutFor drops suggestions until they would no longer have allowed a rejected action.
func (r *Report) leaveOutFor(ctx context.Context, t *trial, input json.RawMessage) {
	if t.allows(ctx, input, nil) {
		return
	}
	for ctx.Err() == nil && t.allows(ctx, input, r.Suggestions) {
		// The shortest beginning of the list that allows it ends with one that takes part in that.
		n := sort.Search(len(r.Suggestions), func(i int) bool { return t.allows(ctx, input, r.Suggestions[:i+1]) })
		n = min(n, len(r.Suggestions)-1)
		r.LeftOut = append(r.LeftOut, r.Suggestions[n])
		r.Suggestions = slices.Delete(r.Suggestions, n, n+1)
	}
}

// count gives each suggestion the questions that need it, and that need no other that was left out.
func (r *Report) count(needs [][]string) {
	places := map[string]int{}
	for i, s := range r.Suggestions {
		places[s.key()] = i
	}
	for _, keys := range needs {
		if len(keys) == 0 || slices.ContainsFunc(keys, func(key string) bool { _, kept := places[key]; return !kept }) {
			continue
		}
		r.Spared++
		for _, key := range keys {
			r.Suggestions[places[key]].Count++
		}
	}
	r.Suggestions = slices.DeleteFunc(r.Suggestions, func(s Suggestion) bool { return s.Count == 0 })
	slices.SortStableFunc(r.Suggestions, func(a, b Suggestion) int { return b.Count - a.Count })
}
