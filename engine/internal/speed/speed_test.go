// Package speed measures Writ against its targets, each figure beside the one that it is compared with.
// docs/speed.md has the command and the method. Nothing here fails on a time.
package speed

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

var must = enginetest.Must

// A row is one line of the table.
type row struct {
	what          string
	ours, against float64
	unit          string
	target        float64 // of ours / against; 0 if the line only explains the one above
	atLeast       bool
}

func (r row) verdict() string {
	bound, met := "at most", r.ours/r.against <= r.target
	if r.atLeast {
		bound, met = "at least", r.ours/r.against >= r.target
	}
	switch {
	case r.target == 0:
		return "\t"
	case met:
		return fmt.Sprintf("%s %v\tmet", bound, r.target)
	}
	return fmt.Sprintf("%s %v\tmissed", bound, r.target)
}

func BenchmarkSpeed(b *testing.B) {
	var rows []row
	for _, part := range []struct {
		name    string
		measure func(*testing.B) []row
	}{
		{"decision", decision}, {"durable", durable}, {"submitters", submitters}, {"records", records},
		{"scan", scan}, {"growth", growth}, {"limits", limits}, {"cold", cold}, {"memory", memory},
	} {
		b.Run(part.name, func(b *testing.B) {
			rows = append(rows, part.measure(b)...)
			b.ReportMetric(0, "ns/op") // a round has both sides in it
		})
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nwhat\twrit\tagainst\tratio\ttarget\t")
	for _, r := range rows {
		fmt.Fprintf(table, "%s\t%.2f %s\t%.2f %[3]s\t%.2[5]f\t%s\n",
			r.what, r.ours, r.unit, r.against, r.ours/r.against, r.verdict())
	}
	must(b, table.Flush())
}

// A side does its work once, and says how long the part that counts took.
type side func() time.Duration

func timed(do func()) side {
	return func() time.Duration {
		start := time.Now()
		do()
		return time.Since(start)
	}
}

// interleave gives each side turns of so many runs until -benchtime is over, and returns their medians in ms.
func interleave(b *testing.B, turn int, sides ...side) []float64 {
	times := make([][]time.Duration, len(sides))
	for _, run := range sides {
		run() // it prepares statements, connects, or fills the page cache
	}
	for b.Loop() {
		for i, run := range sides {
			for range turn {
				times[i] = append(times[i], run())
			}
		}
	}
	medians := make([]float64, len(sides))
	for i, all := range times {
		medians[i] = median(all).Seconds() * 1e3
	}
	return medians
}

func median[T cmp.Ordered](all []T) T { return slices.Sorted(slices.Values(all))[len(all)/2] }

// sized is a hundredth of n under -short.
func sized(n int) int {
	if testing.Short() {
		return max(1, n/100)
	}
	return n
}
