package console

import (
	"fmt"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
)

// A period is how far back the record is shown. One without bars has all of it.
type period struct {
	Name, Label string
	bars        int
	hours       int    // in one bar
	layout      string // of a time on the axis
}

var periods = []period{
	{"day", "24 hours", 24, 1, "15:04"},
	{"week", "7 days", 28, 6, "2 Jan"},
	{"month", "30 days", 30, 24, "2 Jan"},
	allTime,
}

var allTime = period{Name: "all", Label: "All time"}

// An axis is a span of time in bars.
type axis struct {
	starts []time.Time
	end    time.Time // of the last bar, or zero
	layout string    // of a time on it
}

func (p period) axis(now time.Time) axis { return axis{starts: p.starts(now), layout: p.layout} }

// mostBars keeps each wide enough for a finger.
const mostBars = 32

// divide makes bars of a round length from one time to another. Whole days keep their time of day as clocks change.
func divide(from, to, end time.Time) axis {
	const day = 24 * 60
	length := (to.Unix() - from.Unix() + 59) / 60 // in minutes, since a Duration ends at 292 years
	minutes := (length/mostBars/day + 1) * day
	for _, round := range []int64{1, 5, 15, 60, 6 * 60, day, 7 * day} {
		if length <= round*mostBars {
			minutes = round
			break
		}
	}
	a := axis{end: end, layout: "15:04"}
	if minutes > 7*day {
		a.layout = "Jan 2006"
	} else if minutes > 60 {
		a.layout = "2 Jan"
	}
	for at := from; len(a.starts) == 0 || at.Before(to); {
		if a.starts = append(a.starts, at); minutes < day {
			at = at.Add(time.Duration(minutes) * time.Minute)
		} else {
			at = at.AddDate(0, 0, int(minutes/day))
		}
	}
	return a
}

// starts returns when each bar begins, by the clock of now's zone. The last bar has now.
func (p period) starts(now time.Time) []time.Time {
	starts := make([]time.Time, p.bars)
	year, month, day := now.Date()
	intoHour := time.Duration(now.Minute()*60+now.Second())*time.Second + time.Duration(now.Nanosecond())
	for i := range starts {
		back := (p.bars - 1 - i) * p.hours
		if p.hours == 1 { // when the clocks change, an hour is skipped or comes twice
			starts[i] = now.Add(-intoHour - time.Duration(back)*time.Hour)
		} else {
			starts[i] = time.Date(year, month, day, now.Hour()-now.Hour()%p.hours-back, 0, 0, 0, now.Location())
		}
	}
	return starts
}

// A chart is verdicts over time, as stacked bars. Its lengths are percentages, so it fits any width.
type chart struct {
	Bars   []bar
	Ticks  []tick
	Totals []block // the legend
	Most   int64   // in one bar
}

type bar struct {
	X, Width string
	Title    string
	Blocks   []block
	From, To time.Time
	Sum      int64
}

type block struct {
	Verdict   action.Verdict
	Count     int64
	Y, Height string
}

type tick struct{ X, Label string }

func newChart(a axis, counts []map[action.Verdict]int64) (c chart) {
	c.Bars, c.Totals = make([]bar, len(a.starts)), make([]block, len(verdicts))
	for i, to := range append(slices.Clone(a.starts[1:]), a.end) {
		b := &c.Bars[i]
		b.From, b.To = a.starts[i], to
		for j, verdict := range verdicts {
			count := counts[i][verdict]
			b.Blocks, b.Sum = append(b.Blocks, block{Verdict: verdict, Count: count}), b.Sum+count
			c.Totals[j] = block{Verdict: verdict, Count: c.Totals[j].Count + count}
		}
		c.Most = max(c.Most, b.Sum)
	}
	slot, every := 1/float64(len(c.Bars)), (len(c.Bars)+3)/4
	for i := range c.Bars {
		b, top := &c.Bars[i], 1.0
		b.X, b.Width, b.Title = percent((float64(i)+0.12)*slot), percent(0.76*slot), b.From.Format("From 2 Jan, 15:04")
		for j, k := range b.Blocks {
			height := float64(k.Count) / float64(max(1, c.Most))
			top -= height
			b.Blocks[j].Y, b.Blocks[j].Height = percent(top), percent(height)
			b.Title += fmt.Sprintf("\n%s: %d", k.Verdict, k.Count)
		}
		if i%every == every/2 {
			c.Ticks = append(c.Ticks, tick{percent((float64(i) + 0.5) * slot), b.From.Format(a.layout)})
		}
	}
	return c
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*max(0, share)) }
