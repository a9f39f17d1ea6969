package mail

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
)

const (
	calendarDays = 30
	maxIntervals = 200 // a fuller calendar would crowd the thread out of the model's context

	dayLayout           = "Monday 2 January"
	unknownAvailability = "The owner's availability is unknown: nothing here says when the owner is free or busy."
)

// availability says when the owner is busy, or that this is unknown. It never takes silence for free time.
func (r *round) availability(ctx context.Context, j *job, now time.Time) (string, action.Decision) {
	from := now.Truncate(time.Minute)
	params := action.CalendarFreeBusyParams{From: from, To: from.AddDate(0, 0, calendarDays), Thread: j.Data.Place.Thread}
	var result action.CalendarFreeBusyResult
	d, ok := agent.Do(ctx, r.Agent.InRun(j.ID), action.New(action.CalendarFreeBusy, params, ""), &result)
	if !ok {
		return unknownAvailability, d
	}
	return listDays(result.Busy, params.From, params.To), d
}

// listDays gives every day a line of its own, since small models cannot work out a weekday or a gap in a list.
func listDays(busy []action.Interval, from, to time.Time) string {
	zone := from.Location()
	text := fmt.Sprintf("When the owner is busy, from the owner's calendar, in %s time:\n", zoneName(from))
	start, listed := from, 0
	for start.Before(to) {
		end := nextDay(start)
		if end.After(to) {
			end = to
		}
		var spans []string
		for _, b := range busy {
			if b.Start.Before(end) && b.End.After(start) {
				spans = append(spans, span(b, start, end, zone))
			}
		}
		listed += len(spans)
		if listed > maxIntervals {
			break
		}
		day := start.Format(dayLayout)
		switch {
		case start.Equal(from):
			day += " (today, from " + start.Format("15:04") + ")"
		case !end.Equal(nextDay(start)):
			day += " (until " + end.Format("15:04") + ")"
		}
		switch hours := strings.Join(spans, ", "); hours {
		case "":
			text += day + ": nothing booked\n"
		case "00:00-24:00":
			text += day + ": busy all day\n"
		default:
			text += day + ": busy " + hours + "\n"
		}
		start = end
	}
	return text + "From " + start.Format(timeLayout) + " on, the owner's availability is unknown."
}

// nextDay returns the first instant of the next day, which is not 00:00 where the clocks change at midnight.
func nextDay(t time.Time) time.Time {
	next := time.Date(t.Year(), t.Month(), t.Day()+1, 0, 0, 0, 0, t.Location())
	for next.Day() == t.Day() {
		next = next.Add(30 * time.Minute)
	}
	return next
}

// span writes the part of an interval that lies in one day.
func span(b action.Interval, dayStart, dayEnd time.Time, zone *time.Location) string {
	start, end := b.Start.In(zone), b.End.In(zone).Add(time.Minute-1).Truncate(time.Minute)
	if start.Before(dayStart) {
		start = dayStart
	}
	if end.After(dayEnd) {
		end = dayEnd
	}
	if !end.Before(nextDay(dayStart)) {
		return start.Format("15:04") + "-24:00"
	}
	if start.Format("15:04") >= end.Format("15:04") { // the clocks went back in between
		return start.Format("15:04 MST") + "-" + end.Format("15:04 MST")
	}
	return start.Format("15:04") + "-" + end.Format("15:04")
}

func zoneName(t time.Time) string {
	if t.Location() == time.Local {
		return t.Format("MST")
	}
	return t.Location().String()
}
