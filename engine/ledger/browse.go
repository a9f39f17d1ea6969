package ledger

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

// Watched stands before a rule's name in a [Filter] and a [Count], for the decisions that have it as a warning.
const Watched = store.Watched

// A Filter picks decisions. An empty field matches all.
type Filter struct {
	Agent   string
	Verdict action.Verdict
	Rule    string // one of its reasons', or after [Watched] one of its warnings'

	After, Before int64 // only those between these two places
}

// Find returns the newest so many decisions that match, newest first. Its cost does not grow with the record.
func (l *Ledger) Find(ctx context.Context, f Filter, most int) ([]Entry, error) {
	return read(ctx, l.db(), func(t *store.Tx) []Entry { return entries(t, listed(t, f, most)) })
}

// listed returns the places of the newest so many decisions that match, newest first.
func listed(t *store.Tx, f Filter, most int) (places []int64) {
	// Each agent and verdict has its own stretch of the index, in order of time.
	for _, c := range counts(t, `hour = 0 AND rule = ? AND ? IN ('', agent) AND ? IN ('', verdict)`,
		f.Rule, f.Agent, f.Verdict) {
		places = newest(most, &f.After, places, store.Column[int64](t, `SELECT seq FROM listing
			WHERE agent = ? AND verdict = ? AND rule = ? AND seq > ? AND seq < ? ORDER BY seq DESC LIMIT ?`,
			c.Agent, c.Verdict, f.Rule, f.After, cmp.Or(f.Before, math.MaxInt64), most))
	}
	return places
}

// newest merges two lists of places and keeps so many. Once it has enough, it raises after to the oldest of them.
func newest(most int, after *int64, places, more []int64) []int64 {
	places = append(places, more...)
	slices.Sort(places)
	slices.Reverse(places)
	if most > 0 && len(places) >= most {
		places, *after = places[:most], places[most-1]
	}
	return places
}

// A RunFilter picks decisions of one run: those of its owner and of the owner's delegates.
type RunFilter struct {
	Owner, Run string
	Kind       string // empty for all
	Before     int64  // only those before this place
	After      int64  // only those after this place
}

// FindInRun returns the newest so many decisions of a run, or with After the oldest so many. The oldest comes first.
func (l *Ledger) FindInRun(ctx context.Context, f RunFilter, most int) ([]Entry, error) {
	order := "DESC"
	if f.After > 0 {
		order = "ASC"
	}
	return read(ctx, l.db(), func(t *store.Tx) []Entry {
		places := store.Column[int64](t, `SELECT seq FROM runs WHERE owner = ? AND run = ? AND seq > ? AND seq < ?
			AND ? IN ('', kind) ORDER BY seq `+order+` LIMIT ?`,
			f.Owner, f.Run, f.After, cmp.Or(f.Before, math.MaxInt64), f.Kind, most)
		slices.Sort(places)
		return entries(t, places)
	})
}

// Decision returns one decision, or [ErrNotFound], also if it was pruned.
func (l *Ledger) Decision(ctx context.Context, id string) (Entry, error) {
	return within(ctx, l.db().Read, func(t *store.Tx) (Entry, error) {
		if err := pruned(t, id); err != nil {
			return Entry{}, err
		} else if found := entries(t, decisionPlace(t, id)); len(found) > 0 {
			return found[0], nil
		}
		return Entry{}, fmt.Errorf("%w: no decision has the id %.40q", ErrNotFound, id)
	})
}

// decisionPlace returns one place, or none.
func decisionPlace(t *store.Tx, id string) []int64 {
	return store.Column[int64](t, `SELECT seq FROM records WHERE ref = ? AND type = ?`, id, store.TypeDecision)
}

func pruned(t *store.Tx, id string) error {
	if t.Row(`SELECT 1 FROM records AS r WHERE ref = ? AND type = ? AND seq <= ?
		AND NOT EXISTS (SELECT 1 FROM payloads WHERE seq = r.seq)`, id, store.TypeDecision, t.Pruned).Scan(new(int)) {
		return fmt.Errorf("%w: decision %s was pruned, so only an older backup has it", ErrNotFound, id)
	}
	return nil
}

func entries(t *store.Tx, places []int64) (found []Entry) {
	for _, place := range places {
		var id string
		t.Row(`SELECT ref FROM records WHERE seq = ?`, place).Scan(&id)
		if r, recorded := t.Decision(id); recorded {
			found = append(found, newEntry(t, r, place))
		}
	}
	return found
}

// A Count is how many decisions of an agent had a verdict. With a Rule, it is how many of those had that among their
// reasons.
type Count struct {
	Hour    time.Time // in which they were made; zero in a total
	Agent   string
	Verdict action.Verdict
	Rule    string
	Count   int64
}

// Counts counts the decisions that match, from the hour that has the given time on: by Hour and Verdict, and by Rule
// with the most frequent first. The second ignores the filter's rule, and both ignore its places.
func (l *Ledger) Counts(ctx context.Context, f Filter, since time.Time) (byHour, byRule []Count, err error) {
	err = l.db().Read(ctx, func(t *store.Tx) error {
		byHour, byRule = hourlyCounts(t, f, since, time.Time{})
		return nil
	})
	return byHour, byRule, err
}

// hourlyCounts ends before the hour that has until, unless that is zero.
func hourlyCounts(t *store.Tx, f Filter, since, until time.Time) (byHour, byRule []Count) {
	const matching = ` FROM counts WHERE hour >= ? AND hour < ? AND hour != 0 AND ? IN ('', agent) AND ? IN ('', verdict)`
	since, end := since.Truncate(time.Hour), int64(math.MaxInt64)
	if !until.IsZero() {
		end = until.Truncate(time.Hour).UnixMicro()
	}
	byHour = store.Collect(t, func(c *Count) []any { return []any{&c.Hour, &c.Verdict, &c.Count} },
		`SELECT hour, verdict, sum(count)`+matching+` AND rule = ? GROUP BY 1, 2 ORDER BY 1, 2`,
		since, end, f.Agent, f.Verdict, f.Rule)
	byRule = store.Collect(t, func(c *Count) []any { return []any{&c.Rule, &c.Count} },
		`SELECT rule, sum(count)`+matching+` AND rule != '' GROUP BY 1 ORDER BY 2 DESC, 1`,
		since, end, f.Agent, f.Verdict)
	return byHour, byRule
}

// Earliest returns the hour of the oldest decision that is not pruned, or the zero time.
func (l *Ledger) Earliest(ctx context.Context) (time.Time, error) {
	return read(ctx, l.db(), func(t *store.Tx) (hour time.Time) {
		t.Row(`SELECT hour FROM counts WHERE hour > 0 ORDER BY hour LIMIT 1`).Scan(&hour)
		return hour
	})
}

// Total counts the decisions that [Ledger.Find] can find. It ignores the filter's places.
func (l *Ledger) Total(ctx context.Context, f Filter) (int64, error) {
	return read(ctx, l.db(), func(t *store.Tx) (total int64) {
		for _, c := range counts(t, `hour = 0 AND rule = ? AND ? IN ('', agent) AND ? IN ('', verdict)`,
			f.Rule, f.Agent, f.Verdict) {
			if t.Pruned > 0 {
				t.Row(`SELECT count(*) FROM listing WHERE agent = ? AND verdict = ? AND rule = ?`,
					c.Agent, c.Verdict, c.Rule).Scan(&c.Count)
			}
			total += c.Count
		}
		return total
	})
}

// Totals counts all decisions that were ever made, so pruning lowers none of its counts.
func (l *Ledger) Totals(ctx context.Context) ([]Count, error) {
	return read(ctx, l.db(), func(t *store.Tx) []Count { return counts(t, `hour = 0`) })
}

func counts(t *store.Tx, where string, args ...any) []Count {
	return store.Collect(t, func(c *Count) []any { return []any{&c.Hour, &c.Agent, &c.Verdict, &c.Rule, &c.Count} },
		`SELECT hour, agent, verdict, rule, count FROM counts WHERE `+where+` ORDER BY 1, 2, 3, 4`, args...)
}
