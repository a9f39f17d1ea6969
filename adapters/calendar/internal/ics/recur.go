package ics

import (
	"iter"
	"slices"
	"time"
)

// between yields in order the rule's instances from from to to, both included. It leaves out the start, which is an
// instance whatever the rule says and counts as the first. Every turn of every loop is paid for, so a rule that never
// yields cannot spin.
func (r rule) between(from, to wall, work *budget) iter.Seq[wall] {
	return func(yield func(wall) bool) {
		from, to := max(from, r.start.wall), min(to, r.until.wall+day)
		if from > to {
			return
		}
		first := from
		if r.count > 0 {
			first = r.start.wall // earlier instances must be counted
		}
		seen := 1
		for w := range r.candidates(first, to, work) {
			if w <= r.start.wall {
				continue
			}
			seen++
			if w > to || r.count > 0 && seen > r.count {
				return
			}
			if w >= from && !r.ended(w) && (!work.spend(keptSteps) || !yield(w)) {
				return
			}
		}
	}
}

func (r *rule) ended(w wall) bool {
	if r.until.form == inUTC && w > r.until.wall-day {
		return r.start.zone.instant(w) > int64(r.until.wall)
	}
	return w > r.until.wall
}

// candidates yields in order what the BY parts select, from about from to about to.
func (r *rule) candidates(from, to wall, work *budget) iter.Seq[wall] {
	return func(yield func(wall) bool) {
		offsets := r.offsets(work)
		var bases []wall
		for period, last := r.periodFrom(from), r.periodOf(to); period <= last && work.spend(1); {
			begin, end := r.beginning(period), r.beginning(period+1)
			period += int64(r.interval)
			bases = bases[:0]
			switch {
			case r.freq >= daily && len(r.positions) == 0:
				bases = r.appendDays(bases, max(begin, from.midnight()), min(end, to+1), work)
			case r.freq >= daily: // a position is counted in the whole period
				bases = r.appendDays(bases, begin, end, work)
			case !r.allowsDay(begin):
				period = max(period, r.periodFrom(begin.midnight()+day))
			case r.allowsTime(begin):
				bases = append(bases, begin)
			}
			if !r.combine(bases, offsets, work, yield) {
				return
			}
		}
	}
}

// combine yields one period's instances: each offset from each base, or those of them that BYSETPOS names. It reports
// whether to go on.
func (r *rule) combine(bases, offsets []wall, work *budget, yield func(wall) bool) bool {
	n := len(bases) * len(offsets)
	index := func(i int) int { return i }
	if len(r.positions) > 0 {
		picked := r.pick(n, work)
		n, index = len(picked), func(i int) int { return picked[i] }
	}
	for i := range n {
		if at := index(i); !work.spend(1) || !yield(bases[at/len(offsets)]+offsets[at%len(offsets)]) {
			return false
		}
	}
	return true
}

// periodOf numbers the year, month, week, day, hour, minute or second that holds w.
func (r *rule) periodOf(w wall) int64 {
	switch r.freq {
	case yearly:
		return int64(w.time().Year())
	case monthly:
		year, month, _ := w.time().Date()
		return int64(12*year + int(month) - 1)
	case weekly:
		return floorDiv(int64(w-r.firstWeek()), week)
	}
	return floorDiv(int64(w), int64(r.freq))
}

// beginning is the inverse of periodOf.
func (r *rule) beginning(period int64) wall {
	switch r.freq {
	case yearly:
		return wallOf(int(period), time.January)
	case monthly:
		return wallOf(0, time.Month(period+1))
	case weekly:
		return r.firstWeek() + wall(period*week)
	}
	return wall(period * int64(r.freq))
}

// firstWeek is the beginning of some week: 1970 began on a Thursday.
func (r *rule) firstWeek() wall { return wall(r.weekStart-time.Thursday) * day }

// periodFrom returns the first period that INTERVAL selects and that does not end before w. This is why an old series
// costs no more than a new one.
func (r *rule) periodFrom(w wall) int64 {
	first, interval := r.periodOf(r.start.wall), int64(r.interval)
	return first + floorDiv(r.periodOf(w)-first+interval-1, interval)*interval
}

// offsets returns the times of the instances within a day, or within the period if that is shorter.
func (r *rule) offsets(work *budget) []wall {
	offsets := []wall{0}
	for _, part := range []struct {
		unit    frequency
		numbers set
	}{{hourly, r.hours}, {minutely, r.minutes}, {secondly, r.seconds}} {
		if r.freq <= part.unit || !work.spend(len(offsets)*len(part.numbers)) {
			continue
		}
		var finer []wall
		for _, offset := range offsets {
			for _, n := range part.numbers {
				finer = append(finer, offset+wall(n)*wall(part.unit))
			}
		}
		offsets = finer
	}
	return offsets
}

func (r *rule) appendDays(days []wall, from, end wall, work *budget) []wall {
	for d := from; d < end && work.spend(1); d += day {
		if year, month, _ := d.time().Date(); !r.months.allows(int(month)) {
			d = wallOf(year, month+1) - day
		} else if r.allowsDay(d) {
			days = append(days, d)
		}
	}
	return days
}

func (r *rule) allowsDay(w wall) bool {
	t := w.time()
	year, month, date := t.Date()
	if !r.months.allows(int(month)) {
		return false
	}
	if len(r.monthDays)+len(r.yearDays)+len(r.weekdays) == 0 {
		return true
	}
	inMonth, inYear := place{date, daysInMonth(year, month)}, place{t.YearDay(), daysInYear(year)}
	scope := inMonth
	if r.freq == yearly && len(r.months) == 0 {
		scope = inYear
	}
	forward, backward := scope.count(7)
	weekday := t.Weekday()
	return r.weekdays.allows(nth(0, weekday), nth(forward, weekday), nth(backward, weekday)) &&
		r.monthDays.allows(inMonth.count(1)) && r.yearDays.allows(inYear.count(1)) && r.allowsWeek(t)
}

// allowsWeek numbers weeks as ISO 8601 does: a week belongs to the year that holds its fourth day.
func (r *rule) allowsWeek(t time.Time) bool {
	if len(r.weeks) == 0 {
		return true
	}
	fourth := t.AddDate(0, 0, 3-int(t.Weekday()-r.weekStart+7)%7)
	return r.weeks.allows(place{fourth.YearDay(), daysInYear(fourth.Year())}.count(7))
}

// allowsTime applies the parts that offsets leaves out, to a period shorter than a day.
func (r *rule) allowsTime(w wall) bool {
	h, m, s := w.time().Clock()
	return r.hours.allows(h) && (r.freq > minutely || r.minutes.allows(m)) && (r.freq > secondly || r.seconds.allows(s))
}

// pick returns in order the indexes that BYSETPOS selects among a period's n instances.
func (r *rule) pick(n int, work *budget) []int {
	work.spend(keptSteps + len(r.positions))
	var picked []int
	for _, position := range r.positions {
		if position < 0 {
			position += n + 1
		}
		if 1 <= position && position <= n {
			picked = append(picked, position-1)
		}
	}
	slices.Sort(picked)
	return slices.Compact(picked)
}

// A place is the number of a day in a month or year of so many days.
type place struct{ day, days int }

// count says in which run of size days the place lies, counted from the beginning and, below zero, from the end.
func (p place) count(size int) (forward, backward int) {
	return (p.day-1)/size + 1, -((p.days-p.day)/size + 1)
}

func daysInYear(year int) int {
	if year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 366
	}
	return 365
}

func daysInMonth(year int, month time.Month) int {
	return [...]int{31, daysInYear(year) - 337, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1]
}
