// Package speed measures Writ against its targets, each figure beside the one that it is compared with.
// docs/speed.md has the command and the method. Nothing here fails on a time.
package speed

import (
	"fmt"
	"os"
	"testing"
	"text/tabwriter"
	"time"
)

// A row is one line of the table.
type row struct {
	what          string
	ours, against float64
	unit          string
	target        target
}

// A target bounds the ratio of a row. Without one, a line only explains the one above.
type target struct {
	words string
	met   func(ratio float64) bool
}

func atMost(bound float64) target {
	return target{fmt.Sprint("at most ", bound), func(ratio float64) bool { return ratio <= bound }}
}

func atLeast(bound float64) target {
	return target{fmt.Sprint("at least ", bound), func(ratio float64) bool { return ratio >= bound }}
}

func timesFaster(times float64) target {
	return target{fmt.Sprintf("%v times faster: %.2f", times, 1/times), atMost(1 / times).met}
}

var noTarget target

func (r row) verdict() string {
	switch {
	case r.target.met == nil:
		return "\t"
	case r.target.met(r.ours / r.against):
		return r.target.words + "\tmet"
	}
	return r.target.words + "\tmissed"
}

func BenchmarkSpeed(b *testing.B) {
	var rows []row
	with := &builds{dir: b.TempDir()}
	for _, part := range []struct {
		name    string
		measure func(*testing.B) []row
	}{
		{"decision", with.decision}, {"durable", with.durable}, {"submitters", with.submitters},
		{"hook", with.hook}, {"cold", with.cold}, {"gateway", with.gateway}, {"result", with.largeResult},
		{"limits", limits}, {"fleet", with.fleet},
		{"records", records}, {"scan", scan}, {"growth", growth}, {"memory", with.memory},
	} {
		b.Run(part.name, func(b *testing.B) {
			rows = append(rows, part.measure(b)...)
			b.ReportMetric(0, "ns/op") // a round has both sides in it
		})
	}
	if testing.Short() {
		fmt.Printf("\nUnder -short the work is smaller, and this build stands in for %s.\n", release)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nwhat\twrit\tagainst\tratio\ttarget\t")
	for _, r := range rows {
		fmt.Fprintf(table, "%s\t%.2f %s\t%.2f %[3]s\t%.2[5]f\t%s\n",
			r.what, r.ours, r.unit, r.against, r.ours/r.against, r.verdict())
	}
	must(b, table.Flush())
}

// interleave gives each side turns until -benchtime is over, and returns their medians in ms.
func interleave(b *testing.B, sides ...side) []float64 {
	times := make([][]time.Duration, len(sides))
	for _, run := range sides {
		run() // it prepares statements, connects, or fills the page cache
	}
	for b.Loop() {
		for i, run := range sides {
			times[i] = append(times[i], run())
		}
	}
	medians := make([]float64, len(sides))
	for i, all := range times {
		medians[i] = median(all).Seconds() * 1e3
	}
	return medians
}
