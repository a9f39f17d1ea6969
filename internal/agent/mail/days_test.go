package mail

import (
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	enginetest.Must(t, err)
	return at.UTC()
}

func TestListDaysReadsAsTheOwnersWallClock(t *testing.T) {
	for _, c := range []struct {
		name, zone, from string
		busy             []string // start and end by turns
		want             string
	}{
		{
			"over midnight", "Europe/Berlin", "2026-05-07T14:30:00+02:00",
			[]string{
				"2026-05-07T09:00:00+02:00", "2026-05-07T15:00:00+02:00",
				"2026-05-07T22:00:00+02:00", "2026-05-08T01:15:01+02:00",
				"2026-05-08T23:00:00+02:00", "2026-05-09T00:00:00+02:00",
				"2026-05-10T14:00:00+02:00", "2026-05-11T00:00:00+02:00",
			}, `
Thursday 7 May (today, from 14:30): busy 14:30-15:00, 22:00-24:00
Friday 8 May: busy 00:00-01:16, 23:00-24:00
Saturday 9 May: nothing booked
Sunday 10 May (until 14:30): busy 14:00-14:30
From Sunday 10 May 2026, 14:30 CEST on`,
		},
		{
			"a day of 23 hours", "Europe/Berlin", "2026-03-28T12:00:00+01:00",
			[]string{
				"2026-03-29T00:00:00+01:00", "2026-03-30T00:00:00+02:00",
				"2026-03-30T07:00:00Z", "2026-03-30T08:00:00Z",
			}, `
Saturday 28 March (today, from 12:00): nothing booked
Sunday 29 March: busy all day
Monday 30 March: busy 09:00-10:00
Tuesday 31 March (until 12:00): nothing booked
From Tuesday 31 March 2026, 12:00 CEST on`,
		},
		{
			"a day of 25 hours", "Europe/Berlin", "2026-10-24T12:00:00+02:00",
			[]string{
				"2026-10-25T02:30:00+02:00", "2026-10-25T02:15:00+01:00",
				"2026-10-25T23:00:00+01:00", "2026-10-25T23:30:00+01:00",
			}, `
Saturday 24 October (today, from 12:00): nothing booked
Sunday 25 October: busy 02:30 CEST-02:15 CET, 23:00-23:30
Monday 26 October: nothing booked
Tuesday 27 October (until 12:00): nothing booked
From Tuesday 27 October 2026, 12:00 CET on`,
		},
		{
			"a day without a midnight", "America/Havana", "2026-03-07T12:00:00-05:00",
			[]string{"2026-03-07T23:00:00-05:00", "2026-03-08T02:00:00-04:00"}, `
Saturday 7 March (today, from 12:00): busy 23:00-24:00
Sunday 8 March: busy 01:00-02:00
Monday 9 March: nothing booked
Tuesday 10 March (until 12:00): nothing booked
From Tuesday 10 March 2026, 12:00 CDT on`,
		},
	} {
		zone, err := time.LoadLocation(c.zone)
		enginetest.Must(t, err)
		var busy []action.Interval
		for i := 0; i < len(c.busy); i += 2 {
			busy = append(busy, action.Interval{Start: instant(t, c.busy[i]), End: instant(t, c.busy[i+1])})
		}
		from := instant(t, c.from).In(zone)
		want := "When the owner is busy, from the owner's calendar, in " + c.zone + " time:" + c.want +
			", the owner's availability is unknown."
		if got := listDays(busy, from, from.AddDate(0, 0, 3)); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", c.name, got, want)
		}
	}
}

func TestAVeryFullCalendarEndsAtAWholeDayAndTheRestIsUnknown(t *testing.T) {
	from := instant(t, "2026-05-04T00:00:00Z")
	to := from.AddDate(0, 0, calendarDays)
	for _, c := range []struct {
		every   time.Duration
		listed  int
		unknown string
	}{
		{time.Hour, 8 * 24, "Tuesday 12 May"},
		{4 * time.Minute, 0, "Monday 4 May"},
	} {
		var busy []action.Interval
		for at := from; at.Before(to); at = at.Add(c.every) {
			busy = append(busy, action.Interval{Start: at, End: at.Add(c.every / 2)})
		}
		got := listDays(busy, from, to)
		if strings.Count(got, "-") != c.listed || strings.Contains(got, "nothing booked") ||
			!strings.HasSuffix(got, "\nFrom "+c.unknown+" 2026, 00:00 UTC on, the owner's availability is unknown.") {
			t.Errorf("with a meeting every %s:\n%s", c.every, got)
		}
	}
}
