package console

import (
	"fmt"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
)

// A period is how far back the chart goes.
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
}

type block struct {
	Verdict   action.Verdict
	Count     int64
	Y, Height string
}

type tick struct{ X, Label string }

func newChart(p period, starts []time.Time, counts []map[action.Verdict]int64) (c chart) {
	c.Bars, c.Totals = make([]bar, p.bars), make([]block, len(verdicts))
	sums := make([]int64, p.bars)
	for i := range c.Bars {
		for j, verdict := range verdicts {
			count := counts[i][verdict]
			c.Bars[i].Blocks = append(c.Bars[i].Blocks, block{Verdict: verdict, Count: count})
			c.Totals[j] = block{Verdict: verdict, Count: c.Totals[j].Count + count}
			sums[i] += count
		}
	}
	c.Most = slices.Max(sums)
	slot := 1 / float64(p.bars)
	for i := range c.Bars {
		b, at, top := &c.Bars[i], starts[i], 1.0
		b.X, b.Width, b.Title = percent((float64(i)+0.12)*slot), percent(0.76*slot), at.Format("From 2 Jan, 15:04")
		for j, k := range b.Blocks {
			height := float64(k.Count) / float64(max(1, c.Most))
			top -= height
			b.Blocks[j].Y, b.Blocks[j].Height = percent(top), percent(height)
			b.Title += fmt.Sprintf("\n%s: %d", k.Verdict, k.Count)
		}
		if every := p.bars / 4; i%every == every/2 {
			c.Ticks = append(c.Ticks, tick{percent((float64(i) + 0.5) * slot), at.Format(p.layout)})
		}
	}
	return c
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*max(0, share)) }
