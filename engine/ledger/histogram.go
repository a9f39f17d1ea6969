package ledger

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

// Histogram is [Ledger.Counts] for periods that need not begin on an hour of UTC, such as days in India. The starts
// must be in order. Each period lasts until the next begins, and the last has no end.
func (l *Ledger) Histogram(
	ctx context.Context, f Filter, starts []time.Time,
) (byPeriod []map[action.Verdict]int64, byRule []Count, err error) {
	if len(starts) == 0 {
		return nil, nil, nil
	}
	err = l.db().Read(ctx, func(t *store.Tx) error {
		byPeriod, byRule = histogram(t, f, starts, time.Time{})
		return nil
	})
	return byPeriod, byRule, err
}

// histogram ends the last period at until, unless that is zero.
func histogram(t *store.Tx, f Filter, starts []time.Time, until time.Time) ([]map[action.Verdict]int64, []Count) {
	byHour, byRule := hourlyCounts(t, f, starts[0], until)
	byPeriod, rules := emptyPeriods(len(starts)), map[string]int64{}
	// An hour counts toward the last period that starts in it or before. The part before each start is then moved back.
	for _, c := range byHour {
		byPeriod[periodOf(starts, c.Hour.Add(time.Hour-1))][c.Verdict] += c.Count
	}
	for _, c := range byRule {
		rules[c.Rule] = c.Count
	}
	add := func(period int, c Count, sign int64) {
		if period >= 0 && period < len(starts) {
			rules[c.Rule] += sign * c.Count
			if c.Rule == f.Rule {
				byPeriod[period][c.Verdict] += sign * c.Count
			}
		}
	}
	for i, edge := range append(slices.Clone(starts), until) {
		for _, c := range countsEarlierInHour(t, f, edge) {
			add(i, c, -1)
			add(i-1, c, +1)
		}
	}
	delete(rules, "")
	return byPeriod, mostFrequentFirst(rules)
}

func emptyPeriods(count int) (byPeriod []map[action.Verdict]int64) {
	for range count {
		byPeriod = append(byPeriod, map[action.Verdict]int64{})
	}
	return byPeriod
}

// periodOf returns the last period that has begun by a time, or else the first.
func periodOf(starts []time.Time, at time.Time) int {
	next, _ := slices.BinarySearchFunc(starts, at.Add(1), time.Time.Compare)
	return max(0, next-1)
}

func mostFrequentFirst(rules map[string]int64) (byRule []Count) {
	for _, rule := range slices.Sorted(maps.Keys(rules)) {
		if rules[rule] > 0 {
			byRule = append(byRule, Count{Rule: rule, Count: rules[rule]})
		}
	}
	slices.SortStableFunc(byRule, func(a, b Count) int { return cmp.Compare(b.Count, a.Count) })
	return byRule
}

// countsEarlierInHour counts the decisions that were made before a time, in the same hour of UTC.
func countsEarlierInHour(t *store.Tx, f Filter, at time.Time) (early []Count) {
	hour := at.Truncate(time.Hour)
	if hour.Equal(at) || !t.Row(`SELECT 1 FROM counts WHERE hour = ? LIMIT 1`, hour).Scan(new(int)) {
		return nil
	}
	for row := range t.Rows(`SELECT verdict, rule, count, (SELECT count(*) FROM listing AS l
		WHERE l.agent = c.agent AND l.verdict = c.verdict AND l.rule = c.rule AND seq >= ? AND seq < ?)
		FROM counts AS c WHERE hour = ? AND ? IN ('', agent) AND ? IN ('', verdict)`,
		firstPlaceFrom(t, hour), firstPlaceFrom(t, at), hour, f.Agent, f.Verdict) {
		var c Count
		var wholeHour int64
		row.Scan(&c.Verdict, &c.Rule, &wholeHour, &c.Count)
		c.Count = min(c.Count, wholeHour) // after a reset of the clock, records are not in order of time
		early = append(early, c)
	}
	return early
}

// firstPlaceFrom finds the first record made at or after a time. It is a binary search, since times have no index.
func firstPlaceFrom(t *store.Tx, at time.Time) (place int64) {
	t.Row(`WITH RECURSIVE halves (low, high) AS (SELECT ?1, ?2 UNION ALL
		SELECT CASE WHEN at < ?3 THEN seq + 1 ELSE low END, CASE WHEN at < ?3 THEN high ELSE seq END
		FROM halves JOIN records ON seq = (low + high) / 2 WHERE low < high)
		SELECT max(low) FROM halves`, 1, t.Head().Records+1, at).Scan(&place)
	return place
}
