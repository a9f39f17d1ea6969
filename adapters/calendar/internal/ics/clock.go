package ics

import (
	"strconv"
	"strings"
	"time"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// Spans of time, in seconds.
const (
	minute  = 60
	hour    = 60 * minute
	day     = 24 * hour
	week    = 7 * day
	forever = 10_000 * 366 * day // longer than the years that iCalendar can write
)

// A wall is what a clock on the wall reads, as seconds since it read 1970-01-01 00:00. Its days all have 24 hours,
// which is how rules count. Only a zone makes it an instant, which is a plain int64 of Unix seconds.
type wall int64

func wallOf(year int, month time.Month) wall {
	return wall(time.Date(year, month, 1, 0, 0, 0, 0, time.UTC).Unix())
}

func (w wall) time() time.Time { return time.Unix(int64(w), 0).UTC() }
func (w wall) midnight() wall  { return wall(floorDiv(int64(w), day) * day) }

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// A zone gives the offset from UTC, in seconds, at an instant. An offset is less than a day.
type zone func(instant int64) int64

func fixed(offset int64) zone { return func(int64) int64 { return offset } }

func located(l *time.Location) zone {
	return func(instant int64) int64 {
		_, offset := time.Unix(instant, 0).In(l).Zone()
		return int64(offset)
	}
}

func (z zone) wall(instant int64) wall { return wall(instant + z(instant)) }

// instant follows RFC 5545, 3.3.5, which time.Date does not: a time that a clock change repeats is its first
// occurrence, and one that it skips takes the offset from before the change.
func (z zone) instant(w wall) int64 {
	t := int64(w)
	before, after := z(t-day), z(t+day)
	if before != after && z(t-before) != before && z(t-after) == after {
		return t - after
	}
	return t - before
}

// A form is one of the ways to write a time.
type form int

const (
	floating form = iota // 20260302T090000
	dateOnly             // 20260302
	inUTC                // 20260302T090000Z
	zoned                // the first, with a TZID
)

// A stamp is a time as the calendar wrote it, with the zone in which to read it.
type stamp struct {
	wall wall
	form form
	zone zone
}

func (s stamp) instant() int64 { return s.zone.instant(s.wall) }

// parseStamp reads a date or a time. Unless that is in UTC, it is in the zone local.
func parseStamp(text string, local zone) (stamp, bool) {
	s, layout := stamp{zone: local}, "20060102T150405"
	text = strings.ToUpper(strings.TrimSpace(text))
	switch len(text) {
	case len("20060102"):
		s.form, layout = dateOnly, "20060102"
	case len("20060102T150405Z"):
		s.form, s.zone, layout = inUTC, fixed(0), "20060102T150405Z"
	}
	t, err := time.Parse(layout, text)
	s.wall = wall(t.Unix())
	return s, err == nil && len(text) == len(layout)
}

// A length is how long an event lasts. Its days follow the wall clock, and its seconds are exact.
type length struct{ days, seconds int64 }

func (l length) nominal() int64 { return l.days*day + l.seconds }

func (l length) end(start stamp) int64 {
	return start.zone.instant(start.wall+wall(l.days*day)) + l.seconds
}

var durationPattern = lazyregexp.New(
	`^\+?P(?:(\d{1,6})W)?(?:(\d{1,7})D)?(?:T(?:(\d{1,8})H)?(?:(\d{1,9})M)?(?:(\d{1,11})S)?)?$`)

func parseLength(text string) (length, bool) {
	match := durationPattern.FindStringSubmatch(strings.ToUpper(text))
	if match == nil || strings.Join(match[1:], "") == "" {
		return length{}, false
	}
	var n [5]int64
	for i := range n {
		n[i], _ = strconv.ParseInt(match[i+1], 10, 64) // a part that is absent is zero
	}
	return length{days: 7*n[0] + n[1], seconds: n[2]*hour + n[3]*minute + n[4]}, true
}

// between returns the length from start to end, which is negative if they are in the wrong order.
func between(start, end stamp) length {
	onWall := int64(end.wall - start.wall)
	if start.form == dateOnly && end.form == dateOnly {
		return length{days: onWall / day}
	}
	if end.form == floating {
		end.zone = start.zone
	}
	exact := end.instant() - start.instant()
	if exact <= 0 && onWall > 0 && start.zone.wall(start.instant()) != start.wall {
		return length{seconds: onWall} // a clock change skipped the start and so pushed it past the end
	}
	return length{seconds: exact}
}
