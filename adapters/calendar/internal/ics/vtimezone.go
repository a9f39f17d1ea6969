package ics

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// An observance is a STANDARD or DAYLIGHT part of a VTIMEZONE: an offset, and the times at which it begins.
type observance struct {
	before, after int64
	start         stamp
	dates         []wall
	rules         []rule
}

// An onset is the instant from which an offset holds.
type onset struct{ at, offset int64 }

// readTimezone returns the zone that a VTIMEZONE defines, or nil if any of it is unreadable.
func readTimezone(c *component, work *budget) zone {
	var observances []observance
	for _, child := range c.children {
		o, ok := readObservance(child, work)
		if !ok {
			return nil
		}
		observances = append(observances, o)
	}
	if len(observances) == 0 {
		return nil
	}
	first := slices.MinFunc(observances, func(a, b observance) int { return cmp.Compare(a.start.wall, b.start.wall) })
	byAt := func(a, b onset) int { return cmp.Compare(a.at, b.at) }
	years := map[int][]onset{}
	return func(instant int64) int64 {
		year := wall(instant).time().Year()
		onsets, known := years[year]
		if !known {
			for i := 0; i < len(observances) && work.spend(keptSteps); i++ {
				onsets = append(onsets, observances[i].onsets(year, work)...)
			}
			slices.SortStableFunc(onsets, byAt)
			years[year] = onsets
		}
		if next, _ := slices.BinarySearchFunc(onsets, onset{at: instant + 1}, byAt); next > 0 {
			return onsets[next-1].offset
		}
		return first.before
	}
}

func readObservance(c *component, work *budget) (observance, bool) {
	before, hasBefore := parseOffset(c.value("TZOFFSETFROM"))
	after, hasAfter := parseOffset(c.value("TZOFFSETTO"))
	start, hasStart := parseStamp(c.value("DTSTART"), fixed(before))
	o := observance{before: before, after: after, start: start}
	for p := range c.all("RRULE") {
		r, err := parseRule(p.value, start)
		if err != nil || !work.spend(ruleSteps) {
			return o, false
		}
		o.rules = append(o.rules, r)
	}
	for p := range c.all("RDATE") {
		for text := range strings.SplitSeq(p.value, ",") {
			date, ok := parseStamp(text, start.zone)
			if !ok || !work.spend(keptSteps) {
				return o, false
			}
			o.dates = append(o.dates, start.zone.wall(date.instant()))
		}
	}
	return o, hasBefore && hasAfter && hasStart && c.stray == 0
}

// onsets returns the observance's onsets in a year and the last one before it, among others.
func (o observance) onsets(year int, work *budget) []onset {
	if !work.spend(keptSteps * (len(o.dates) + len(o.rules))) {
		return nil
	}
	walls := append([]wall{o.start.wall}, o.dates...)
	from, to := wallOf(year-1, 1), wallOf(year+1, 1)+day
	for _, r := range o.rules {
		recent := slices.Collect(r.between(from, to, work))
		if len(recent) == 0 || recent[0] >= wallOf(year, 1)-day {
			// Outlook's rules begin in 1601, so all the years are walked only when the last one does not settle it.
			walls = slices.AppendSeq(walls, r.between(o.start.wall, from, work))
		}
		walls = append(walls, recent...)
	}
	onsets := make([]onset, len(walls))
	for i, w := range walls {
		onsets[i] = onset{at: int64(w) - o.before, offset: o.after}
	}
	return onsets
}

var offsetPattern = lazyregexp.New(`^([+-])([01]\d|2[0-3])([0-5]\d)([0-5]\d)?$`)

func parseOffset(text string) (int64, bool) {
	match := offsetPattern.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	var offset int64
	for _, part := range match[2:] {
		n, _ := strconv.ParseInt(match[1]+part, 10, 64) // seconds that are absent are zero
		offset = offset*60 + n
	}
	return offset, true
}
