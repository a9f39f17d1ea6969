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
// must be in order and at least an hour apart. Each period lasts until the next begins, and the last has no end.
func (l *Ledger) Histogram(
	ctx context.Context, f Filter, starts []time.Time,
) (byPeriod []map[action.Verdict]int64, byRule []Count, err error) {
	if len(starts) == 0 {
		return nil, nil, nil
	}
	byHour, byRule, err := l.Counts(ctx, f, starts[0])
	if err != nil {
		return nil, nil, err
	}
	for range starts {
		byPeriod = append(byPeriod, map[action.Verdict]int64{})
	}
	// An hour in which a period starts counts toward that period at first. Its early part is then moved back.
	for _, c := range byHour {
		next, _ := slices.BinarySearchFunc(starts, c.Hour.Add(time.Hour), time.Time.Compare)
		byPeriod[next-1][c.Verdict] += c.Count
	}
	rules := map[string]int64{}
	for _, c := range byRule {
		rules[c.Rule] = c.Count
	}
	err = l.db().Read(ctx, func(t *store.Tx) error {
		for i, start := range starts {
			for _, c := range countsEarlierInHour(t, f, start) {
				if c.Rule == f.Rule {
					byPeriod[i][c.Verdict] -= c.Count
				}
				if c.Rule == f.Rule && i > 0 {
					byPeriod[i-1][c.Verdict] += c.Count
				}
				if c.Rule != "" && i == 0 {
					rules[c.Rule] -= c.Count
				}
			}
		}
		return nil
	})
	return byPeriod, mostFrequentFirst(rules), err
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
