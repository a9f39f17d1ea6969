package ics

import (
	"fmt"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
)

// MaxSize is the most bytes that a caller should read for one calendar.
const MaxSize = 64 << 20

// A Query asks when the owner is busy from From until To.
type Query struct {
	From, To time.Time
	Zone     *time.Location // of the answer, of all-day events and of times that name no zone
	Owner    []string       // the owner's addresses: an event that the owner declined is free
}

// Busy reads one or more VCALENDARs and returns their busy time, merged.
func (q Query) Busy(data []byte) ([]action.Interval, error) {
	return q.busyWithin(&budget{left: maxSteps}, data)
}

func (q Query) busyWithin(work *budget, data []byte) ([]action.Interval, error) {
	calendars, err := parse(data)
	if err != nil {
		return nil, err
	}
	events, err := readEvents(calendars, q, work)
	if err != nil {
		return nil, err
	}
	x := expansion{from: q.From.Unix(), to: q.To.Unix() + 1, work: work}
	for _, series := range bySeries(events) {
		if err := x.addSeries(series); err != nil {
			return nil, err
		}
		if err := work.check(series[0].line); err != nil {
			return nil, err
		}
	}
	return q.Merge(x.busy), nil
}

// Merge cuts the intervals to the window, joins those that overlap or touch, and returns them in order and in the
// owner's zone. It reorders its argument, and never returns nil.
func (q Query) Merge(intervals []action.Interval) []action.Interval {
	slices.SortFunc(intervals, func(a, b action.Interval) int { return a.Start.Compare(b.Start) })
	merged := []action.Interval{}
	for _, next := range intervals {
		if next.Start.Before(q.From) {
			next.Start = q.From
		}
		if next.End.After(q.To) {
			next.End = q.To
		}
		switch last := len(merged) - 1; {
		case !next.End.After(next.Start):
		case last < 0 || next.Start.After(merged[last].End):
			merged = append(merged, action.Interval{Start: next.Start.In(q.Zone), End: next.End.In(q.Zone)})
		case next.End.After(merged[last].End):
			merged[last].End = next.End.In(q.Zone)
		}
	}
	return merged
}

// Work is counted in steps and not by the clock, so that a calendar gets the same answer on every machine.
const (
	maxSteps  = 10_000_000 // one step tests one day or time against a rule
	keptSteps = 10         // a time that is placed in its zone and may be kept, which bounds memory too
	ruleSteps = 50         // a rule that is kept
	loadSteps = 2_000      // a search of the zone database
)

// A budget is the work that one calendar may still cause. Once it is overdrawn every loop ends early, so whatever was
// computed is incomplete, and check must be called before it is believed.
type budget struct{ left int }

func (b *budget) spend(steps int) bool {
	b.left -= steps
	return b.left >= 0
}

func (b *budget) check(line int) error {
	if b.left >= 0 {
		return nil
	}
	return fmt.Errorf("line %d: the calendar takes more than %d steps to expand: ask for a shorter window, or remove "+
		"events whose RRULE repeats very often", line, maxSteps)
}
