package speed

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const (
	roundTrip = 3 * time.Millisecond
	saturated = 90 // per cent
)

func (with *builds) fleet(b *testing.B) []row {
	if os.Getenv("WRIT_TEST_POSTGRES") == "" {
		b.Skip("WRIT_TEST_POSTGRES names no server")
	}
	newRelay := func() *enginetest.Relay { return enginetest.NewRelay(b, enginetest.PostgresSource(b), roundTrip) }
	relay := newRelay()
	one, four := newFleet(b, relay.Source, 1), newFleet(b, newRelay().Source, 4)
	var trips, busy []float64
	ms := interleave(b, with.worker(b, "fleet", "-workload-ledger", newRelay().Source), func() time.Duration {
		start, before := time.Now(), relay.Trips.Load()
		each := one()
		trips = append(trips, float64(relay.Trips.Load()-before)*each.Seconds()/time.Since(start).Seconds())
		return each
	}, func() time.Duration {
		idleBefore, allBefore := processorTicks(b)
		each := four()
		idle, all := processorTicks(b)
		busy = append(busy, 100-100*(idle-idleBefore)/(all-allBefore))
		return each
	})
	b.ReportMetric(median(trips), "trips/action")
	grows := target{
		fmt.Sprintf("at least 3, or %d%% busy", saturated),
		func(ratio float64) bool { return ratio >= 3 || median(busy) >= saturated },
	}
	return []row{
		{fmt.Sprintf("PostgreSQL at %s, one host; %s", roundTrip, release), 1e3 / ms[1], 1e3 / ms[0], "/s", atLeast(10)},
		{"the same, four hosts that share no limit; one", 1e3 / ms[2], 1e3 / ms[1], "/s", grows},
		{fmt.Sprintf("  how busy the %d cores were meanwhile", runtime.NumCPU()), median(busy), 100, "%", noTarget},
	}
}

// processorTicks counts the whole machine's, since PostgreSQL has its share.
func processorTicks(b *testing.B) (idle, all float64) {
	stat, err := os.ReadFile("/proc/stat")
	must(b, err)
	for i, field := range strings.Fields(string(stat))[1:9] { // user nice system idle iowait irq softirq steal
		ticks, err := strconv.ParseFloat(field, 64)
		must(b, err)
		all += ticks
		if i == 3 || i == 4 {
			idle += ticks
		}
	}
	return idle, all
}
